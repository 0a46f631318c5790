// Text for Slack: escaped, cut to length, and narrow enough for a phone.

import { refOfSummary, type TaskSummary, type TaskTree } from '../../../ops/base/views.js';
import type { Status } from '../../../ops/status.js';
import { oneLine, paragraphs } from '../../../sys/text.js';
import { formatDuration } from '../../../sys/units.js';
import { finished } from '../../../task/format/body.js';
import type { SlackPhrases } from './phrases.js';

/** Slack advises under 4,000 characters, and refuses a longer edit. The rest is room to reopen a code block. */
export const MESSAGE_LENGTH = 3500;

/** For Markdown. Only what Slack would act on is escaped, so that `Array<string>` and quotations still read well. */
export function inert(markdown: string): string {
  return markdown
    .replaceAll(/<(?=[!@#]|[a-z][a-z0-9+.-]{0,30}:)([^<>\n]*>)?/gi, (token) =>
      token.replace('<', '&lt;').replace('>', '&gt;'),
    )
    .replaceAll(/@(?=(channel|here|everyone)\b)/gi, '@\u200b');
}

/** For the `text` field. */
export function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** Up to `most` pieces, cut at line ends where it can. A code block is closed at a cut, and opened again after it. */
export function split(text: string, most: number): { pieces: string[]; isWhole: boolean } {
  const pieces: string[] = [];
  let [rest, reopening] = [text, ''];
  while (rest !== '' && pieces.length < most) {
    const end = cutOf(rest);
    const piece = reopening + rest.slice(0, end).replace(/\n?$/, '\n');
    const closed = finished(piece, '\n');
    if (closed.trim()) pieces.push(closed.trimEnd());
    [rest, reopening] = [rest.slice(end), closed.slice(piece.length).slice(-20)];
  }
  return { pieces, isWhole: rest === '' };
}

function cutOf(text: string): number {
  if (text.length <= MESSAGE_LENGTH) return text.length;
  const start = text.slice(0, MESSAGE_LENGTH);
  const boundary = ['\n\n', '\n', '。', ' ']
    .map((mark) => start.lastIndexOf(mark) + mark.length)
    .find((end) => end > MESSAGE_LENGTH / 2);
  return boundary ?? (/[\ud800-\udbff]$/.test(start) ? MESSAGE_LENGTH - 1 : MESSAGE_LENGTH);
}

export function quoted(text: string): string {
  return text.replaceAll(/^/gm, '> ');
}

type ShownState = keyof SlackPhrases['states'];

const ICONS: Record<ShownState, string> = {
  inbox: '📥',
  doing: '⚙️',
  waiting: '⏳',
  succeeded: '✅',
  failed: '❌',
  rejected: '🚫',
  cancelled: '⏹️',
};
const MOST_LINES = 20;

export function taskLine({ state, outcome, title, assignee }: TaskSummary, words: SlackPhrases): string {
  const shown = outcome ?? (state as ShownState);
  return `${ICONS[shown]} ${oneLine(title, 80)} · ${assignee} · ${words.states[shown]}`;
}

export function treeText(tree: TaskTree, words: SlackPhrases): string {
  const below = ({ subtasks }: TaskTree, depth: number): string[] =>
    subtasks.flatMap((task) => [`${'  '.repeat(depth)}- ${taskLine(task, words)}`, ...below(task, depth + 1)]);
  const reason = tree.waiting_for ? ` (${oneLine(tree.waiting_for, 120)})` : '';
  return paragraphs(taskLine(tree, words) + reason, atMost(below(tree, 0), words), `\`${refOfSummary(tree)}\``);
}

export function statusText({ attention, roles, counts }: Status, words: SlackPhrases): string {
  const needs = attention.map(
    // A question is answered in its thread, not with the command that its remedy names.
    ({ kind, text, remedy }) => `- ${oneLine(text, 200)}${kind === 'answer' ? '' : ` → ${remedy}`}`,
  );
  const running = roles.flatMap(({ name, running }) =>
    running.map(
      ({ id, title, elapsed_ms }) =>
        `- ${ICONS.doing} ${oneLine(title, 60)} · ${name} · ${formatDuration(elapsed_ms)} · \`${id}\``,
    ),
  );
  const paused = roles.filter(({ liveness }) => liveness === 'paused').map(({ name }) => name);
  return paragraphs(
    needs.length > 0 ? `**${words.needsYou}**\n${atMost(needs, words)}` : words.nothingNeedsYou,
    atMost(running, words),
    paused.length > 0 && `${words.isPaused}: ${paused.join(', ')}`,
    (['inbox', 'doing', 'waiting'] as const).map((state) => `${words.states[state]} ${counts[state]}`).join(' · '),
  );
}

export function atMost(lines: string[], words: SlackPhrases): string {
  const rest = lines.length > MOST_LINES ? [`- ${words.andMore(lines.length - MOST_LINES)}`] : [];
  return [...lines.slice(0, MOST_LINES), ...rest].join('\n');
}
