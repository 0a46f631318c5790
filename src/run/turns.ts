// Taking turns at a branch, a mirror or a checkout, with runs in any daemon and with commands.

import { recover } from '../engine/recover.js';
import type { Workplace } from '../engine/workplace.js';
import { DeskMonitor } from '../queue/desks.js';
import type { Lease } from '../queue/lease.js';
import { waitForLease } from '../queue/lease.js';
import { SECOND } from '../sys/clock.js';
import { Refusal } from '../sys/errors.js';

const LONG_WAIT_MS = SECOND / 2;

/** Throws if `signal` aborts first. `onWait` is called once, if the wait is long enough to be worth a word. */
export async function takeTurn(
  workplace: Workplace,
  name: string,
  signal: AbortSignal | undefined,
  onWait?: () => void,
): Promise<Lease> {
  const monitor = new DeskMonitor(workplace.layout);
  let hasSaid = false;
  const lease = await waitForLease(workplace.queue, name, signal, async (waitedMs) => {
    // The holder may have died, with no daemon up to notice.
    if (!workplace.office.isInDaemon) await recover(workplace, monitor).catch(() => {});
    if (hasSaid || waitedMs < LONG_WAIT_MS) return;
    hasSaid = true;
    onWait?.();
  });
  if (!lease) throw new Refusal('It was stopped while it waited for its turn.');
  return lease;
}

export async function inTurn<T>(
  workplace: Workplace,
  name: string,
  signal: AbortSignal | undefined,
  work: (lease: Lease) => Promise<T>,
  onWait?: () => void,
): Promise<T> {
  const lease = await takeTurn(workplace, name, signal, onWait);
  return work(lease).finally(lease.release);
}
