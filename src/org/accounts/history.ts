// Which tasks have lately failed on an account. It is kept on disk, so that all daemons count together.
import path from 'node:path';
import { accountScope } from '../../engine/pauses.js';
import { withLease } from '../../queue/lease.js';
import { writeRecord } from '../../queue/records.js';
import type { Job } from '../../run/job.js';
import { parseLine } from '../../runners/agent/lines.js';
import { digest } from '../../sys/random.js';
import { readText } from '../../sys/read.js';

/** Task ids, oldest first. */
type History = {
  /** Their CLI failed before the model's first answer, and no run has been answered since. */
  falseStarts: string[];
  /** They have paused the account. */
  suspects: string[];
};

const MOST_KEPT = 100;

/** Gives the number of different tasks that have now made a false start in a row. */
export async function noteFalseStart(job: Job): Promise<number> {
  return (await change(job, ({ falseStarts }) => ({ falseStarts: including(job, falseStarts) }))).falseStarts.length;
}

export async function forgetFalseStarts(job: Job): Promise<void> {
  if (historyOf(job).falseStarts.length > 0) await change(job, () => ({ falseStarts: [] }));
}

export async function noteSuspect(job: Job): Promise<void> {
  if (!isSuspect(job)) await change(job, ({ suspects }) => ({ suspects: including(job, suspects) }));
}

export function isSuspect(job: Job): boolean {
  return historyOf(job).suspects.includes(job.task.id);
}

function including({ task }: Job, ids: string[]): string[] {
  return [...new Set([...ids, task.id])].slice(-MOST_KEPT);
}

function fileOf({ workplace, role }: Job): string {
  return path.join(workplace.layout.state, 'accounts', `${digest(accountScope(role) ?? '')}.json`);
}

function historyOf(job: Job): History {
  return { falseStarts: [], suspects: [], ...parseLine(readText(fileOf(job)) ?? '') };
}

function change(job: Job, edit: (history: History) => Partial<History>): Promise<History> {
  const { queue } = job.workplace;
  return withLease(queue, `pause.${accountScope(job.role)}`, async () => {
    const before = historyOf(job);
    const after = { ...before, ...edit(before) };
    await writeRecord(queue, fileOf(job), JSON.stringify(after));
    return after;
  });
}
