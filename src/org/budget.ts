// Meters a run, and stops it when a budget is used up. The queue then parks the task, as it does any that is over budget.

import { type Allowance, allowancesOf, isUsedUp, overdraftOf, remainingOf } from '../engine/allowances.js';
import { gatherFacts } from '../engine/facts.js';
import type { Spend } from '../queue/ledger.js';
import type { Ending, Job, Layer, Perform } from '../run/job.js';
import { SECOND, sleep } from '../sys/clock.js';
import { DISK_TROUBLE, MachineFault, messageOf, tolerating } from '../sys/errors.js';
import { formatDay } from '../sys/zone.js';
import type { Amounts } from '../task/budget.js';
import { rootOf } from '../task/task.js';

const STEP_MS = 100;
/** Other runs' spend, and edits to the budget, are looked at this often. */
const LOOK_EVERY_MS = SECOND / 2;

export const withBudget: Layer = (next) => async (job, signal) => {
  const allowances = currentAllowances(job);
  if (allowances.length > 0) return metered(job, allowances, next, signal);
  const began = performance.now();
  const ending = await next(job, signal);
  const time = Math.round(performance.now() - began);
  tolerating(DISK_TROUBLE, () => recordSpend(job, { runs: 1, time, ...titleOf(job) }, false));
  return ending;
};

async function metered(job: Job, first: Allowance[], next: Perform<Ending>, signal: AbortSignal): Promise<Ending> {
  const { workplace, log } = job;
  let allowances = first;
  // With a cap of nothing, run after run would each spend one response of what others have been promised.
  for (let hasSaid = false; shareOfMoney(job, allowances) === 0; hasSaid = true) {
    if (signal.aborted || overdraftOf(workplace, allowances)) return { end: 'stopped' };
    if (!hasSaid) log.write('Waiting for other runs to end: the rest of the budget is set aside for them.\n');
    await sleep(LOOK_EVERY_MS, signal);
    allowances = currentAllowances(job);
  }
  // Counted before it is checked, so that of runs that start together none can slip past the limit.
  recordSpend(job, { runs: 1, ...titleOf(job) });
  if (allowances.some((allowance) => remainingOf(workplace, allowance).runs < 0)) {
    recordSpend(job, { runs: -1 });
    return { end: 'stopped' };
  }
  const maxUsd = shareOfMoney(job, allowances);
  if (maxUsd !== undefined) recordSpend(job, { reserved: maxUsd });

  const run = new AbortController();
  let [unrecordedTime, sinceLook, hasSpent, timeLeft] = [0, Infinity, false, Infinity];
  let [recordedTime, couldNotStart] = [0, false];
  let fault: string | undefined;
  const look = (): void => {
    const left = allowances.map((allowance) => remainingOf(workplace, allowance));
    [sinceLook, timeLeft] = [0, Math.min(...left.map(({ time }) => time))];
    if (left.some(({ usd, tokens }) => isUsedUp(usd) || isUsedUp(tokens))) run.abort();
  };
  const recordTime = (more: Partial<Spend> = {}): void => {
    recordSpend(job, { time: Math.round(unrecordedTime), ...more });
    recordedTime += Math.round(unrecordedTime);
    [timeLeft, unrecordedTime] = [timeLeft - unrecordedTime, 0];
  };
  // Runs that share a time budget learn of each other in steps of a fiftieth of it.
  const recordEvery = Math.min(30 * SECOND, ...allowances.map(({ limits }) => (limits.time ?? Infinity) / 50));
  const elapsed = stopwatch();
  const onStep = (): void => {
    const step = elapsed();
    unrecordedTime += step;
    sinceLook += step;
    if (unrecordedTime >= recordEvery) recordTime();
    if (sinceLook >= Math.min(LOOK_EVERY_MS, recordEvery)) {
      allowances = currentAllowances(job);
      look();
    }
    if (unrecordedTime >= timeLeft) run.abort();
  };
  /** Spend that cannot be counted is not allowed. */
  const guarded = (action: () => void): void => {
    try {
      action();
    } catch (error) {
      fault ??= messageOf(error);
      run.abort();
    }
  };
  const onUsage = (usage: Amounts): void => {
    hasSpent = true;
    guarded(() => recordTime(usage));
    guarded(look);
  };

  const interval = setInterval(() => guarded(onStep), STEP_MS);
  let ending: Ending | undefined;
  try {
    ending = await next({ ...job, maxUsd, onUsage }, AbortSignal.any([signal, run.signal]));
    const hitCap = ending.end === 'failed' && 'overBudget' in ending && ending.overBudget;
    const wasStopped = ending.end === 'stopped' && run.signal.aborted;
    if (wasStopped && fault) return { end: 'stopped', setback: `Its spend cannot be counted (${fault}).` };
    if (hitCap || wasStopped) log.write('Stopped by its budget.\n');
    return hitCap ? { end: 'stopped', isPlanned: true } : ending;
  } catch (error) {
    couldNotStart = error instanceof MachineFault;
    throw error;
  } finally {
    clearInterval(interval);
    unrecordedTime += elapsed();
    // Otherwise the probes of a long outage would use up a request's runs and time.
    const isOutage = ending?.end === 'failed' && 'outage' in ending && ending.outage;
    const wasRefused = (ending?.end === 'limited' || isOutage || couldNotStart) && !hasSpent;
    guarded(() => recordTime({ reserved: 0, ...(wasRefused && { runs: -1, time: -recordedTime }) }));
  }
}

function currentAllowances({ workplace, task }: Job): Allowance[] {
  return allowancesOf(workplace, task, gatherFacts(workplace, task));
}

/**
 * Claude Code names its cost only at the end, so each run gets a cap of its own. Where others may be running,
 * that is half of what none of them has been promised; a run that uses its share up is resumed with a new one.
 */
function shareOfMoney({ workplace, role }: Job, allowances: Allowance[]): number | undefined {
  if (role.runner !== 'claude') return undefined;
  const shares = allowances.map((allowance) => {
    const free = remainingOf(workplace, allowance).usd - workplace.ledger.reservedFor(allowance.scope);
    const isCrumbs = free < (allowance.limits.usd ?? 0) / 10;
    return allowance.shared && !isCrumbs ? free / 2 : free;
  });
  const share = Math.min(...shares);
  if (!Number.isFinite(share)) return undefined;
  // Rounded up, so that it is nothing only where nothing is free.
  return isUsedUp(share) ? 0 : Math.ceil(share * 1e6 - 1e-4) / 1e6;
}

/** Gives the time since its last call. A long gap is downtime, which counts for nothing. */
function stopwatch(): () => number {
  let last = performance.now();
  return () => {
    const before = last;
    last = performance.now();
    return Math.min(last - before, SECOND);
  };
}

function titleOf({ task }: Job): Partial<Spend> {
  return { title: task.title, isRequest: rootOf(task) === task.id || undefined };
}

export function recordSpend(
  { workplace, task, role, take }: Job,
  spend: Partial<Spend>,
  isMetered: boolean = true,
): void {
  const now = Date.now();
  const whose = {
    at: new Date(now).toISOString(),
    day: formatDay(now, task.zone),
    request: rootOf(task),
    role: role.name,
    take,
  };
  workplace.ledger.record({ ...whose, ...spend }, isMetered);
}
