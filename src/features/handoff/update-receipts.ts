// Brings a repository's receipts up to date. It runs none of the repository's commands, and is safe to repeat.

import { isFreshlyWritten } from '../../queue/entry.js';
import { locator } from '../../queue/locate.js';
import type { Handoff, HandoffState } from './assess.js';
import { type HandoffGraph, handoffsTo } from './graph.js';
import { notifyDue, problemsOf } from './problems.js';
import { type Disposition, isFinal } from './receipt.js';
import { type Receiver, writeTogether } from './receiver.js';
import { followTask, stopTask } from './task.js';

export async function updateReceipts(receiver: Receiver): Promise<void> {
  const { workplace, repo } = receiver;
  await followTasks(receiver);
  const outdated = unclosedIn(receiver.graph, repo.name).filter(
    (handoff) => isOutdated(handoff) && !waitsForWriter(receiver.graph, handoff),
  );
  await writeTogether(outdated, (handoff) => update(receiver, handoff));
  if (outdated.length > 0) receiver.refresh();
  await notifyDue(workplace, problemsOf(workplace, receiver.graph, repo.name), repo.name);
}

/** Tells the receipts of approved handoffs where their tasks are. */
export async function followTasks(receiver: Receiver): Promise<void> {
  const locate = locator(receiver.workplace.queue);
  let changed = false;
  for (const handoff of unclosedIn(receiver.graph, receiver.repo.name).filter(({ receipt }) => receipt?.role)) {
    const change = await followTask(receiver, handoff, locate);
    if (change) await receiver.write(handoff, change);
    changed ||= change !== undefined;
  }
  if (changed) receiver.refresh();
}

/** Those with no final receipt yet. */
export function unclosedIn(graph: HandoffGraph, to: string): Handoff[] {
  return handoffsTo(graph, to).filter(({ receipt }) => !isFinal(receipt?.disposition));
}

/** A request that is being written in place may be only half there, and once seen it cannot change. */
export function isBeingWritten({ receipt, stats }: Handoff): boolean {
  return !receipt && stats !== undefined && isFreshlyWritten(stats, Date.now());
}

function waitsForWriter({ handoffs }: HandoffGraph, handoff: Handoff): boolean {
  const successors = handoff.superseded_by.flatMap((address) => handoffs.get(address) ?? []);
  return [handoff, ...successors].some(isBeingWritten);
}

export function isOutdated({ state, reason, receipt, bad }: Handoff): boolean {
  // A bad request stays unseen, so that it can be corrected; a bad receipt is never overwritten.
  if (bad && !receipt && state !== 'superseded') return false;
  return receipt?.disposition !== dispositionFor(state) || receipt.reason !== reason;
}

const dispositionFor = (state: HandoffState): Disposition => (state === 'ready' ? 'in_progress' : state);

async function update(receiver: Receiver, handoff: Handoff): Promise<void> {
  const { state, reason } = handoff;
  if (isFinal(state)) await stopTask(receiver.workplace, handoff, reason, 'intray');
  await receiver.write(handoff, { disposition: dispositionFor(state), reason });
}
