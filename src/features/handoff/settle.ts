// Brings a repository's receipts up to date. It runs none of the repository's commands, and is safe to repeat.
import type { Stats } from 'node:fs';
import { locator } from '../../queue/locate.js';
import { isFreshlyWritten } from '../../queue/stillness.js';
import type { Handoff } from './assess.js';
import { attentionOf } from './attention.js';
import { handoffsTo, type Lane } from './lane.js';
import { isFinal } from './receipt.js';
import type { Receiver } from './receiver.js';
import { followTask, stopTask } from './task.js';
import { tell } from './tell.js';

/** Enough at once for their syncs to be shared. */
const WRITES_AT_ONCE = 32;

export async function settle(receiver: Receiver): Promise<void> {
  const { workplace, party } = receiver;
  await followTasks(receiver);
  const outdated = unsettledIn(receiver.lane, party.name).filter(
    (handoff) => isOutdated(handoff) && !awaitsHandwriting(receiver, handoff),
  );
  for (let start = 0; start < outdated.length; start += WRITES_AT_ONCE) {
    await Promise.all(outdated.slice(start, start + WRITES_AT_ONCE).map((handoff) => update(receiver, handoff)));
  }
  if (outdated.length > 0) receiver.refresh();
  await tell(workplace, attentionOf(workplace, receiver.lane, party.name), party.name);
}

/** Tells the receipts of approved handoffs where their tasks are. */
export async function followTasks(receiver: Receiver): Promise<void> {
  const locate = locator(receiver.workplace.queue);
  let changed = false;
  for (const handoff of unsettledIn(receiver.lane, receiver.party.name).filter(({ receipt }) => receipt?.role)) {
    const change = await followTask(receiver, handoff, locate);
    if (change) await receiver.write(handoff, change);
    changed ||= change !== undefined;
  }
  if (changed) receiver.refresh();
}

export function unsettledIn(lane: Lane, to: string): Handoff[] {
  return handoffsTo(lane, to).filter(({ receipt }) => !isFinal(receipt?.disposition));
}

/** A request that is being written in place may be only half there, and once seen it cannot change. */
export function isBeingWritten({ receipt, stats }: Handoff): boolean {
  return !receipt && stats !== undefined && isFreshlyWritten(stats as Stats, Date.now());
}

function awaitsHandwriting({ lane }: Receiver, handoff: Handoff): boolean {
  return [handoff, ...handoff.superseded_by.flatMap((address) => lane.handoffs.get(address) ?? [])].some(
    isBeingWritten,
  );
}

export function isOutdated({ state, reason, receipt, bad }: Handoff): boolean {
  // A bad request stays unseen, so that it can be corrected; a bad receipt is never overwritten.
  if (bad && !receipt && state !== 'superseded') return false;
  return receipt?.disposition !== dispositionFor(state) || receipt.reason !== reason;
}

const dispositionFor = (state: Handoff['state']): Exclude<Handoff['state'], 'ready'> =>
  state === 'ready' ? 'in_progress' : state;

async function update(receiver: Receiver, handoff: Handoff): Promise<void> {
  const { state, reason } = handoff;
  if (isFinal(state)) await stopTask(receiver.workplace, handoff, reason, 'intray');
  await receiver.write(handoff, { disposition: dispositionFor(state), reason });
}
