import { recover } from '../../engine/recover.js';
import type { Workplace } from '../../engine/workplace.js';
import { DeskMonitor } from '../../queue/desks.js';
import { acquireLease } from '../../queue/lease.js';
import { sleep } from '../../sys/clock.js';
import { Refusal } from '../../sys/errors.js';

const LONGEST_PAUSE_MS = 250;

/** Runs `action` while no other caller in any process has `name`. */
export async function inTurn<T>(
  workplace: Workplace,
  name: string,
  action: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const coroner = new DeskMonitor(workplace.layout);
  for (let pause = 2; !signal?.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const lease = await acquireLease(workplace.queue, `handoff.${name}`);
    if (lease) return action().finally(() => lease.release());
    await recover(workplace, coroner);
    await sleep(pause, signal);
  }
  throw new Refusal('It was stopped while it waited for its turn.');
}

/** A repository has one folder for its copy, so its preflights run one at a time. */
export function inPreflightTurn<T>(
  workplace: Workplace,
  to: string,
  action: () => Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  return inTurn(workplace, `preflights.${to}`, action, signal);
}
