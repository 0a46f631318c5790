// Knows when a daemon has nothing left to do.
import { gatherFacts } from '../engine/facts.js';
import { pauseOf } from '../engine/pauses.js';
import { readEntries } from '../queue/entry.js';
import { scanStill } from '../queue/locate.js';
import { SECOND, sleep } from '../sys/clock.js';
import { DISK_TROUBLE, hasCode, tolerating } from '../sys/errors.js';
import type { Task } from '../task/task.js';
import { waitsOf } from '../task/waits/table.js';
import { retryTime } from '../task/waits/time.js';
import type { Daemon } from './daemon.js';
import { INTAKE } from './inbox.js';

const LOOK_EVERY_MS = 15;
const LOOK_AGAIN_MS = 100;
const MOST_SETBACKS = 3;

/** Resolves once nothing of the daemon's roles runs, can run or is due a retry. */
export async function untilDrained(daemon: Daemon): Promise<void> {
  while (!daemon.isStopping) {
    await sleep(LOOK_EVERY_MS);
    if (hasWorkInHand(daemon)) continue;
    if ((await outlookOf(daemon)) === 'drained') return;
    await sleep(LOOK_AGAIN_MS);
  }
}

/** For a daemon with no work in hand. A fault of the disk proves nothing, so it is reported and the daemon looks again. */
async function outlookOf(daemon: Daemon): Promise<'work to come' | 'drained' | 'unsure'> {
  try {
    if (hasWorkToCome(daemon)) return 'work to come';
    return (await isSurelyDrained(daemon)) ? 'drained' : 'unsure';
  } catch (error) {
    if (!hasCode(error, ...DISK_TROUBLE)) throw error;
    daemon.errors.report('drain', error);
    tolerating(DISK_TROUBLE, () => daemon.deskKeeper.show(true));
    return 'unsure';
  }
}

async function isSurelyDrained(daemon: Daemon): Promise<boolean> {
  const { layout } = daemon.workplace;
  // From here on a kick starts a new daemon, so work that this last look misses is not left lying.
  daemon.deskKeeper.show(false);
  const before = scanStill(layout, () => undefined);
  await daemon.scheduler.runAll();
  const after = scanStill(layout, () => !hasWorkInHand(daemon) && !hasWorkToCome(daemon));
  if (before.still && after.still && after.found && before.mtime === after.mtime) return true;
  daemon.deskKeeper.show(true);
  return false;
}

function hasWorkInHand({ slots, inbox, scheduler, mustRestart }: Daemon): boolean {
  // What is left is for the restarted daemon to find out.
  if (mustRestart) return true;
  if (slots.running > 0 || scheduler.isBusy || inbox.isReading || inbox.settling.size > 0) return true;
  return inbox.rolesWithWork().some((role) => role === INTAKE || slots.runnable(role));
}

/** A task that another desk has may yet come back. */
function hasWorkToCome(daemon: Daemon): boolean {
  const { queue } = daemon.workplace;
  return (
    readEntries(queue, 'doing').some(({ task, claim }) => claim && task && daemon.served(task.assignee)) ||
    readEntries(queue, 'waiting').some(({ task }) => task?.header.retry_at && isDueRetry(daemon, task))
  );
}

function isDueRetry({ workplace, slots }: Daemon, task: Task): boolean {
  // Setbacks spend no attempts, so they may never end.
  if ((task.header.setbacks ?? 0) >= MOST_SETBACKS) return false;
  const facts = gatherFacts(workplace, task);
  const otherWaits = waitsOf(task, facts).length - (retryTime(task, facts) ? 1 : 0);
  return otherWaits === 0 && slots.runnable(task.assignee) !== undefined;
}

/** Resolves once the daemon has had nothing to do for `ms`, for a machine that then powers itself off. */
export async function untilIdle(daemon: Daemon, ms: number): Promise<void> {
  let busyAt = performance.now();
  const onEvent = (): void => {
    busyAt = performance.now();
  };
  daemon.workplace.listeners.add(onEvent);
  while (!daemon.isStopping) {
    await sleep(Math.min(SECOND, ms / 4));
    if (hasWorkInHand(daemon)) onEvent();
    if (performance.now() - busyAt < ms) continue;
    const outlook = await outlookOf(daemon);
    if (outlook === 'drained') return;
    if (outlook === 'work to come') onEvent();
  }
}

/** The next schedule, start time or end of a pause that work is waiting for. */
export function nextNeeded(daemon: Daemon): number | undefined {
  const resumes = daemon.inbox.rolesWithWork().map((role) => pauseOf(daemon.workplace, role)?.until);
  const next = Math.min(...[...daemon.scheduler.wakeTimes(), ...resumes].map((time) => time ?? Infinity));
  return next === Infinity ? undefined : next;
}
