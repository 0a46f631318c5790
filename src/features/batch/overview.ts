import path from 'node:path';
import { type Entry, problemsOf, type Status } from './file/entries.js';
import type { Queue } from './file/store.js';
import { asideFolder, namesSetAside } from './forge/set-aside.js';
import { forgeWillRefuse } from './issue-link.js';
import { type Holder, holderOf } from './lock.js';
import type { Places } from './places.js';
import { prOf } from './steps.js';

export const RUN_LOCK = 'run.lock';

export type Counts = Record<'total' | Status, number>;
export type Result = { url: string; status: Status | 'invalid'; pr?: number | string; reason?: string };
export type Row = Result & { index: number; effort: string | null; branch?: string; workspace?: string };
export type Overview = Counts & { path: string; running: boolean; tasks: Row[]; errors: string[]; warnings: string[] };

export function overviewOf(queue: Queue): Overview {
  const { entries } = queue;
  const tasks = entries.map((entry) => {
    const { index, effort = null, fields } = entry;
    return { index, ...resultOf(entry), effort, branch: fields.branch, workspace: fields.workspace };
  });
  const running = runningBatch(queue) !== undefined;
  return {
    path: queue.file,
    ...countsOf(entries),
    running,
    tasks,
    errors: problemsOf(entries),
    warnings: [...warningsOf(entries), ...(running ? [] : leftAside(queue))],
  };
}

export function countsOf(entries: readonly Entry[]): Counts {
  const counts = { total: entries.length, completed: 0, failed: 0, in_progress: 0, pending: 0 };
  for (const { status } of entries) if (status) counts[status]++;
  return counts;
}

export function resultOf({ issue, fields, status, problem }: Entry): Result {
  const url = issue?.url ?? fields.url ?? '';
  if (!status || (problem && !isFinished(status))) return { url, status: 'invalid', reason: problem };
  return { url, status, ...(fields.pr && { pr: prOf(fields.pr) }), ...(fields.reason && { reason: fields.reason }) };
}

export function warningsOf(entries: readonly Entry[]): string[] {
  return entries.flatMap(({ issue, status }) => (issue && !isFinished(status) && forgeWillRefuse(issue)) || []);
}

function leftAside({ specs }: Places): string[] {
  return namesSetAside(specs).map(
    (name) =>
      `The workspace ${name} is set aside in ${asideFolder(specs)}. "intray batch run" or queue_report brings it back.`,
  );
}

export function isFinished(status: Status | undefined): boolean {
  return status === 'completed' || status === 'failed';
}

export function runningBatch({ state }: Places): Holder | undefined {
  return holderOf(path.join(state, RUN_LOCK));
}
