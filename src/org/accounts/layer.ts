// A provider that refuses or fails one run would do so to them all, so the account is paused, and a fallback takes over.

import path from 'node:path';
import { accountPauseOf, accountScope, runnersOf } from '../../engine/pauses.js';
import type { Role } from '../../office/role.js';
import { withLease } from '../../queue/lease.js';
import { writeRecord } from '../../queue/records.js';
import { clearRunRequests } from '../../queue/run-requests.js';
import type { Ending, Job, Layer, Perform } from '../../run/job.js';
import { hasMadeRequests } from '../../run/verify.js';
import { parseLine } from '../../runners/agent/lines.js';
import { withNote } from '../../runners/runner.js';
import { digest } from '../../sys/random.js';
import { readText } from '../../sys/read.js';
import { withKeys } from '../../task/edit.js';
import { recordSpend } from '../budget.js';
import { forgetPauses, pauseAccount, type Trouble } from './pause.js';

const FALSE_STARTS_FOR_A_PAUSE = 3;

type Try = { ending: Ending; wasAnswered: boolean; trouble?: Trouble };

export const withAccounts: Layer = (next) => async (job, signal) => {
  const { workplace } = job;
  if (!accountScope(job.role)) return next(job, signal);
  let hasTried = false;
  for (const role of runnersOf(job.role)) {
    if (accountPauseOf(workplace, role) || signal.aborted) continue;
    const ownJob = role === job.role ? job : handedOver(job, role, hasTried);
    const { ending, trouble } = await onAccount(ownJob, next, signal);
    hasTried = true;
    if (!trouble) return role === job.role ? ending : signed(ending, job.role, role);
    await pauseAccount(workplace, role, trouble);
    // What it asked for stands. A stopped run's requests are dropped, though its conversation would go on as if not.
    if (hasMadeRequests(job)) return { end: 'succeeded', report: '' };
  }
  // Every account is paused, which holds the task back and says why.
  return { end: 'stopped', isPlanned: true };
};

/** Gives `trouble` only if the fault is the account's rather than the task's. */
async function onAccount(job: Job, next: Perform<Ending>, signal: AbortSignal): Promise<Try> {
  const first = await tryOnce(job, next, signal);
  if (!first.trouble || first.ending.end === 'limited' || hasMadeRequests(job)) return first;
  // The oldest task makes every probe, so one that provokes the error would otherwise keep the account paused for ever.
  if (!isSuspect(job) || !(await (await import('./probe.js')).providerAnswers(job, signal))) {
    await noteSuspect(job);
    return first;
  }
  await noteWorking(job, true);
  job.log.write('The provider answers other requests. Trying this task once more.\n');
  const learned = first.wasAnswered ? job.learned : {};
  const second = await tryOnce({ ...job, task: withKeys(job.task, learned) }, next, signal);
  return second.ending.end === 'limited' ? second : { ...second, trouble: undefined };
}

async function tryOnce(job: Job, next: Perform<Ending>, signal: AbortSignal): Promise<Try> {
  const { conversation, usage } = job.learned;
  const began = Date.now();
  const ending = await next(job, signal);
  const wasAnswered = job.learned.conversation !== conversation || job.learned.usage !== usage;
  const tried = { ending, wasAnswered };
  if (wasAnswered) await forgetFalseStarts(job);
  const since = wasAnswered ? Date.now() : began;
  if (ending.end === 'limited')
    return { ...tried, trouble: { kind: ending.limit, cause: ending.cause, reset: ending.until, since } };
  if (ending.end === 'failed' && 'outage' in ending && ending.outage)
    return { ...tried, trouble: { kind: 'outage', cause: ending.cause, since } };
  if (wasAnswered || ending.end === 'succeeded') await noteWorking(job, ending.end === 'succeeded');
  if (wasAnswered || ending.end !== 'failed' || !('falseStart' in ending && ending.falseStart)) return tried;
  const tasks = await noteFalseStart(job);
  if (tasks < FALSE_STARTS_FOR_A_PAUSE) return tried;
  recordSpend(job, { runs: -1 });
  const cause = `Several tasks in a row failed before the model's first answer. The last: ${ending.cause}`;
  return { ...tried, trouble: { kind: 'false-starts', cause, since } };
}

async function noteWorking(job: Job, isProven: boolean): Promise<void> {
  await forgetFalseStarts(job);
  await forgetPauses(job.workplace, job.role, isProven);
}

/** The fallback starts afresh, on the same files. */
function handedOver(job: Job, role: Role, midRun: boolean): Job {
  job.log.write(`Going on with the fallback, ${role.runner}.\n`);
  if (!midRun) return { ...job, role };
  clearRunRequests(job.workplace.layout, job.take);
  return { ...job, role, task: withKeys(job.task, { ...job.learned, conversation: undefined }) };
}

function signed(ending: Ending, usual: Role, fallback: Role): Ending {
  const who = [fallback.runner, fallback.model].filter(Boolean).join(' ');
  return withNote(ending, `Run by the fallback, ${who}, while ${usual.runner} was paused.`);
}

// Which tasks have lately failed on an account. It is kept on disk, so that all daemons count together.

/** Task ids, oldest first. */
type History = {
  /** Their CLI failed before the model's first answer, and no run has been answered since. */
  falseStarts: string[];
  /** They have paused the account. */
  suspects: string[];
};

const MOST_KEPT = 100;

/** Gives the number of different tasks that have now made a false start in a row. */
async function noteFalseStart(job: Job): Promise<number> {
  return (await change(job, ({ falseStarts }) => ({ falseStarts: including(job, falseStarts) }))).falseStarts.length;
}

async function forgetFalseStarts(job: Job): Promise<void> {
  if (historyOf(job).falseStarts.length > 0) await change(job, () => ({ falseStarts: [] }));
}

async function noteSuspect(job: Job): Promise<void> {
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
