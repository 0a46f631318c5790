// Tasks and the office as Markdown, narrow enough for a phone.

import { refOfSummary, type TaskSummary, type TaskTree } from '../../../ops/base/views.js';
import type { Status } from '../../../ops/status.js';
import { oneLine } from '../../../sys/text.js';
import { formatDuration } from '../../../sys/units.js';
import type { SlackPhrases } from './phrases.js';

type Standing = keyof SlackPhrases['states'];

const ICONS: Record<Standing, string> = {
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
  const standing = outcome ?? (state as Standing);
  return `${ICONS[standing]} ${oneLine(title, 80)} · ${assignee} · ${words.states[standing]}`;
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

export function paragraphs(...texts: (string | false | undefined)[]): string {
  return texts.filter(Boolean).join('\n\n');
}
