// The messages about a change.

import type { Change } from '../../../changes/record.js';
import { shortCommit } from '../../../git/git.js';
import type { ChangeDiff } from '../../../ops/changes.js';
import { oneLine, paragraphs } from '../../../sys/text.js';
import { fenced } from '../../../task/format/body.js';
import type { SlackPhrases } from './phrases.js';

/** These keep it to one message, so that the buttons stand under all that they decide. */
const MOST_FILES = 12;
const MOST_CHECKS = 5;
const LONGEST_CAUSE = 600;

const code = (text: string): string => `\`${oneLine(text, 80).replaceAll('`', "'")}\``;

export const commitText = (commit: string = ''): string => code(shortCommit(commit));

export const targetText = ({ repo, base }: { repo: string; base: string }): string => code(`${repo}/${base}`);

export const targetOf = ({ repos, base }: Change): string => targetText({ repo: repos.join(', '), base });

/** `view` has the diffstat. With a `cause` the change is blocked, and without one it is ready. */
export function offerText(view: ChangeDiff, cause: string | undefined, phrases: SlackPhrases): string {
  const { title, branch, size, verified, reason, diff } = view;
  const [words, commit] = [phrases.change, commitText(view.commit)];
  const commands = shortened(verified?.map(code) ?? [], MOST_CHECKS, phrases).join(', ');
  const checks = commands ? words.passed(commands, commit) : (verified ? words.noChecks : words.notPassed)(commit);
  // The last line has the sums, which the size gives.
  const files = shortened(diff.split('\n').slice(0, -1), MOST_FILES, phrases);
  return paragraphs(
    `${cause ? `⚠️ **${words.blocked}**` : `🔀 **${words.ready}**`}: ${oneLine(title, 80)}`,
    oneLine(cause ?? reason ?? '', LONGEST_CAUSE),
    `${code(branch)} → ${targetText(view)}${size ? ` · ${words.size(size)}` : ''}`,
    files.length > 0 && fenced(files.join('\n')),
    checks,
    cause && words.willRetry,
    words.replyToDecide,
  );
}

function shortened(items: string[], most: number, { andMore }: SlackPhrases): string[] {
  return items.length > most ? [...items.slice(0, most), andMore(items.length - most)] : items;
}

export function endingText(change: Change, { change: words }: SlackPhrases): string {
  const { closed, repos, title } = change;
  const how =
    closed?.as === 'merged'
      ? `✅ ${words.merged(targetOf(change), commitText(closed.commit))}`
      : `🗑️ ${words.discarded(code(repos.join(', ')))}`;
  return `${how}: ${oneLine(title, 80)}`;
}

export function sentBackText({ title, sendBack, failed }: Change, { change: words }: SlackPhrases): string {
  const [cause = ''] = (sendBack ?? failed?.cause ?? '').split('\n');
  return paragraphs(`↩️ **${words.sentBack}**: ${oneLine(title, 80)}`, oneLine(cause, LONGEST_CAUSE));
}
