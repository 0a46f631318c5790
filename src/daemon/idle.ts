// For a machine that powers itself off when there is nothing to do.
import { pauseOf } from '../org/pauses.js';
import { SECOND, sleep } from '../sys/clock.js';
import type { Daemon } from './daemon.js';
import { hasWorkInHand, outlookOf } from './drain.js';

/** Resolves once the daemon has had nothing to do for `ms`. */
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
  const resumes = daemon.inbox.lanesWithWork().map((lane) => pauseOf(daemon.workplace, lane)?.until);
  const next = Math.min(...[...daemon.appointments(), ...resumes].map((time) => time ?? Infinity));
  return next === Infinity ? undefined : next;
}
