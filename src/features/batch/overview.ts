// Where a queue file stands, as `batch status` and the tools' summaries give it.
import path from 'node:path';
import { type BatchEntry, type EntryStatus, problemsOf } from './file/entries.js';
import type { QueueFile } from './file/store.js';
import { asideFolder, namesSetAside } from './forge/set-aside.js';
import { forgeWillRefuse } from './issue-link.js';
import { holderOf } from './lock.js';
import { type QueuePaths, RUN_LOCK } from './paths.js';
import { prOf } from './steps.js';

export type EntryCounts = Record<'total' | EntryStatus, number>;
export type EntryResult = { url: string; status: EntryStatus | 'invalid'; pr?: number | string; reason?: string };
export type EntryRow = EntryResult & { index: number; effort: string | null; branch?: string; workspace?: string };
export type BatchOverview = EntryCounts & {
  path: string;
  running: boolean;
  tasks: EntryRow[];
  errors: string[];
  warnings: string[];
};

export async function overviewOf(queue: QueueFile): Promise<BatchOverview> {
  const { entries } = queue;
  const tasks = entries.map((entry) => {
    const { index, effort = null, fields } = entry;
    return { index, ...resultOf(entry), effort, branch: fields.branch, workspace: fields.workspace };
  });
  const running = await isBatchRunning(queue);
  return {
    path: queue.file,
    ...countsOf(entries),
    running,
    tasks,
    errors: problemsOf(entries),
    warnings: [...warningsOf(entries), ...(running ? [] : leftAside(queue))],
  };
}

export function countsOf(entries: readonly BatchEntry[]): EntryCounts {
  const counts = { total: entries.length, completed: 0, failed: 0, in_progress: 0, pending: 0 };
  for (const { status } of entries) if (status) counts[status]++;
  return counts;
}

export function resultOf({ issue, fields, status, problem }: BatchEntry): EntryResult {
  const url = issue?.url ?? fields.url ?? '';
  if (!status || (problem && !isFinished(status))) return { url, status: 'invalid', reason: problem };
  return { url, status, ...(fields.pr && { pr: prOf(fields.pr) }), ...(fields.reason && { reason: fields.reason }) };
}

export function warningsOf(entries: readonly BatchEntry[]): string[] {
  return entries.flatMap(({ issue, status }) => (issue && !isFinished(status) && forgeWillRefuse(issue)) || []);
}

function leftAside({ specs }: QueuePaths): string[] {
  return namesSetAside(specs).map(
    (name) =>
      `The workspace ${name} is set aside in ${asideFolder(specs)}. "intray batch run" or queue_report brings it back.`,
  );
}

export function isFinished(status: EntryStatus | undefined): boolean {
  return status === 'completed' || status === 'failed';
}

export async function isBatchRunning({ state }: QueuePaths): Promise<boolean> {
  return (await holderOf(path.join(state, RUN_LOCK))) !== undefined;
}
