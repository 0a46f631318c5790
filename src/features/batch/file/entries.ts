// What the text of a queue.yaml says. A bad entry carries its problem, and hurts no other.
import { BadFile, UsageError } from '../../../sys/errors.js';
import { nearest, oneLine } from '../../../sys/text.js';
import { canonicalKey } from '../../../task/format/yaml-lines.js';
import { readYaml } from '../../../task/format/yaml-read.js';
import { type Issue, parseIssueLink } from '../issue-link.js';

export const EFFORTS = ['S', 'M', 'L'] as const;
const STATUSES = ['pending', 'in_progress', 'completed', 'failed'] as const;
export type Effort = (typeof EFFORTS)[number];
export type EntryStatus = (typeof STATUSES)[number];

const MANAGED = [
  'status',
  'workspace_slug',
  'workspace',
  'branch',
  'pr',
  'reason',
  'started_at',
  'finished_at',
] as const;
type Managed = (typeof MANAGED)[number];
export type EntryFields = { [Key in Managed | 'url' | 'effort']?: string };
/** A key set to undefined is removed. */
export type EntryChange = { [Key in Managed]?: string | number };

export type BatchEntry = {
  index: number;
  fields: EntryFields;
  issue?: Issue;
  effort?: Effort;
  status?: EntryStatus;
  problem?: string;
};
export type GoodBatchEntry = BatchEntry & { issue: Issue; status: EntryStatus };

const KNOWN = new Set<string>(['url', 'effort', ...MANAGED]);
const LAYOUT = 'The file needs a line "tasks:", and under it a line "  - url: <link>" for each issue.';
const LINKS = 'Give the link of a GitHub, Jira or Linear issue, such as https://github.com/owner/repo/issues/42.';

/** A file that a person has to mend before anything can be read from it. */
export class BadQueue extends UsageError {}

export function readEntries(text: string): BatchEntry[] {
  return entriesOf(itemsIn(text));
}

export function entriesOf(items: readonly unknown[]): BatchEntry[] {
  const entries = items.map(entryOf);
  const firsts = new Map<string, BatchEntry>();
  // Of two entries for one issue, one that has started is the real one, wherever it stands.
  for (const entry of entries.toSorted((a, b) => Number(a.status === 'pending') - Number(b.status === 'pending'))) {
    if (!entry.issue) continue;
    const first = firsts.get(entry.issue.key);
    if (first) entry.problem ??= `${entry.issue.url} is a duplicate of entry ${first.index + 1}. Remove one of them.`;
    else firsts.set(entry.issue.key, entry);
  }
  return entries;
}

export function isGood(entry: BatchEntry | undefined): entry is GoodBatchEntry {
  return entry !== undefined && entry.problem === undefined;
}

export function isOpen(entry: BatchEntry): entry is GoodBatchEntry {
  return isGood(entry) && (entry.status === 'pending' || entry.status === 'in_progress');
}

export function problemsOf(entries: readonly BatchEntry[]): string[] {
  return entries.flatMap(({ index, problem }) => (problem ? [`Entry ${index + 1}: ${problem}`] : []));
}

function itemsIn(text: string): unknown[] {
  try {
    const { tasks } = readYaml(text, 1, LAYOUT);
    if (Array.isArray(tasks)) return tasks;
    throw new BadQueue(`It has no list of tasks. ${LAYOUT}`);
  } catch (error) {
    throw error instanceof BadFile ? new BadQueue(error.message) : error;
  }
}

function entryOf(item: unknown, index: number): BatchEntry {
  const fields: Record<string, string> = {};
  let problem: string | undefined;
  for (const [typedKey, value] of Object.entries(typeof item === 'string' ? { url: item } : (item ?? {}))) {
    const key = KNOWN.has(typedKey) ? typedKey : canonicalKey(typedKey);
    if (!KNOWN.has(key)) {
      if (nearest(key, ['effort'])) problem ??= `There is no key "${typedKey}". Did you mean "effort"?`;
    } else if (typeof value === 'string') {
      if (value.trim()) fields[key] = value.trim();
    } else if (value !== null && value !== undefined) problem ??= `"${key}" must be one value, not a list or mapping.`;
  }
  const issue = parseIssueLink(fields.url ?? '');
  const effort = fields.effort
    ? EFFORTS.find((one) => one === canonicalKey(fields.effort ?? '').toUpperCase())
    : undefined;
  const status = fields.status ? STATUSES.find((one) => one === canonicalKey(fields.status ?? '')) : 'pending';
  const shown = (key: string): string => JSON.stringify(oneLine(fields[key] ?? '', 120));
  if (!issue) problem ??= `${fields.url ? `${shown('url')} is not an issue link` : 'It has no "url"'}. ${LINKS}`;
  if (fields.effort && !effort) problem ??= `Its effort is ${shown('effort')}. Use S, M or L, or leave it out.`;
  if (!status) problem ??= `Its status is ${shown('status')}. Use in_progress, completed or failed, or leave it out.`;
  return { index, fields, issue, effort, status, problem };
}
