// What a person can say about a handoff.
import type { Workplace } from '../org/workplace.js';
import { Refusal } from '../sys/errors.js';
import { commitOf } from '../sys/git.js';
import type { Handoff } from './assess.js';
import { approvalHashOf, findHandoff, isOpen, readLane } from './lane.js';
import { isEdited } from './links.js';
import { asReceiver, type Change, type Receiver } from './receiver.js';
import { followTasks, settle } from './settle.js';
import { importWorkingCopy, stopTask } from './task.js';
import { workLeftIn } from './work.js';

export type Approval = { hash?: string /** No task is made. */; byHand?: boolean };

export function approveHandoff(workplace: Workplace, id: string, approval: Approval, by: string): Promise<Handoff> {
  return decide(workplace, id, by, async ({ party }, handoff) => {
    const { address, state, reason, receipt } = handoff;
    const isStuck = receipt?.task_problem !== undefined && !isEdited(handoff) && !handoff.bad;
    if (state !== 'awaiting_approval' && !isStuck)
      throw new Refusal(`${address} is not waiting for approval. ${reason}`);
    if (approval.hash !== undefined && approval.hash !== approvalHashOf(handoff)) {
      throw new Refusal(`${address} has changed since you saw it. Read it again: intray handoff show ${address}`);
    }
    const role = approval.byHand ? undefined : party.role;
    await importWorkingCopy(party, handoff);
    return {
      disposition: 'in_progress',
      reason: 'Approved.',
      approved_by: by,
      approved_at: new Date().toISOString(),
      role,
      task: undefined,
      task_problem: undefined,
    };
  });
}

export function rejectHandoff(workplace: Workplace, id: string, reason: string, by: string): Promise<Handoff> {
  return decide(workplace, id, by, async (_, handoff) => {
    await stopTask(workplace, handoff, `Its handoff was rejected. ${reason}`, by);
    return { ...closedWith(handoff, reason), disposition: 'rejected' };
  });
}

/** `directory` is where the work was done: the checkout, or a worktree of it. */
export async function closeHandoff(
  workplace: Workplace,
  id: string,
  { note, directory }: { note: string; directory: string },
  by: string,
): Promise<Handoff> {
  const closed = await decide(workplace, id, by, async ({ party }, handoff) => {
    refuseUnlessClosable(handoff);
    const left = directory === party.path ? {} : await workLeftIn(directory, party, handoff.receipt);
    return { ...closedWith(handoff, note), ...left, commit: await commitOf(directory, 'HEAD'), disposition: 'done' };
  });
  // After the receipt: a crash in between must not leave a cancelled task to be read as the outcome.
  await stopTask(workplace, closed, 'Its handoff was done by hand.', by);
  return closed;
}

/** Past this, the request is as a person approved it, and its own commands may run. */
export function refuseUnlessClosable(handoff: Handoff): void {
  const { address, receipt, state, reason, bad } = handoff;
  refuseIfEnded(handoff);
  if (isEdited(handoff) || bad) throw new Refusal(`${address} is blocked. ${reason}`);
  if (receipt?.approved_at) return;
  const first = `A person must first: intray handoff approve ${address} --by-hand`;
  throw new Refusal(`${address} has not been approved. ${state === 'awaiting_approval' ? first : reason}`);
}

function refuseIfEnded(handoff: Handoff): void {
  if (!isOpen(handoff))
    throw new Refusal(`${handoff.address} has already ended as ${handoff.state}. ${handoff.reason}`);
}

/** The reason is one line, so a longer note is kept whole in the body. */
function closedWith({ receipt, hash }: Handoff, note: string): Change {
  const isLong = note.length > 500 || note.trim().includes('\n');
  const evidence = [receipt?.evidence, isLong && note].filter(Boolean).join('\n\n');
  return { reason: note, evidence, request_hash: hash, task_problem: undefined, preflights_begun: undefined };
}

function decide(
  workplace: Workplace,
  typed: string,
  by: string,
  choose: (receiver: Receiver, handoff: Handoff) => Promise<Change>,
): Promise<Handoff> {
  const { to, address } = findHandoff(readLane(workplace), typed);
  return asReceiver(workplace, to, async (receiver) => {
    // Its task may have ended, or been retried, since the receipt was written.
    await followTasks(receiver);
    const handoff = findHandoff(receiver.lane, address);
    refuseIfEnded(handoff);
    if (handoff.bad?.file === handoff.receiptFile) throw new Refusal(`${handoff.bad.file}: ${handoff.bad.problem}`);
    await receiver.write(handoff, await choose(receiver, handoff), by);
    receiver.refresh();
    await settle(receiver);
    return findHandoff(receiver.lane, address);
  });
}
