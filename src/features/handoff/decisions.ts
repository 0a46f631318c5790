// What a person can decide about a handoff: to approve, reject, close or waive it.
import type { Workplace } from '../../engine/workplace.js';
import { commitOf } from '../../git/git.js';
import { Refusal } from '../../sys/errors.js';
import { defineProblem, refusalOf } from '../../task/problem.js';
import { type Handoff, isEdited } from './assess.js';
import { closingChange } from './drain.js';
import { approvalHashOf, findHandoff, isOpen, isStuck, readGraph } from './graph.js';
import { addressOf, type HandoffName } from './paths.js';
import { preflight } from './preflight/preflight.js';
import type { ReceiptChange } from './receipt.js';
import { asReceiver, preflightLeaseOf, type Receiver, withHandoffLease } from './receiver.js';
import { importWorkingCopy, openTaskOf, stopTask } from './task.js';
import { followTasks, updateReceipts } from './update-receipts.js';

/** With `byHand`, no task is made. */
type Approval = { hash?: string; byHand?: boolean };

const needsNoApproval = defineProblem<{ reason: string }>('refused.handoff', {
  en: ({ reason }, { address }) => ({ text: `${address} is not waiting for approval. ${reason}` }),
  ja: '判断待ちではありません。',
});

export function approveHandoff(workplace: Workplace, id: string, approval: Approval, by: string): Promise<Handoff> {
  return decide(workplace, id, by, async ({ repo }, handoff) => {
    const { address, state, reason } = handoff;
    if (state !== 'awaiting_approval' && !isStuck(handoff)) throw refusalOf(needsNoApproval({ address }, { reason }));
    refuseIfChanged(handoff, approval.hash);
    const open = await openTaskOf(workplace, handoff);
    if (open) throw new Refusal(`${address} still has a task at work: ${open.task.id}. Let that end first.`);
    const role = approval.byHand ? undefined : repo.role;
    await importWorkingCopy(repo, handoff);
    return {
      disposition: 'in_progress',
      reason: 'Approved.',
      approved_by: by,
      approved_at: new Date().toISOString(),
      role,
      task: undefined,
      task_problem: undefined,
      task_succeeded: undefined,
      check: 'owed',
    };
  });
}

export function rejectHandoff(workplace: Workplace, id: string, reason: string, by: string): Promise<Handoff> {
  return decide(workplace, id, by, async (_, handoff) => {
    await stopTask(workplace, handoff, `Its handoff was rejected. ${reason}`, by);
    return { ...closedWith(handoff, reason), disposition: 'rejected' };
  });
}

type Closing = { note: string; directory: string; signal: AbortSignal };

/** Checks the HEAD of `directory`, the checkout or a worktree of it. The handoff is then done, or else blocked. */
export async function closeHandoff(
  workplace: Workplace,
  name: HandoffName,
  closing: Closing,
  by: string,
): Promise<Handoff> {
  const { note, directory, signal } = closing;
  const address = addressOf(name);
  const close = async (): Promise<Handoff> => {
    const graph = readGraph(workplace);
    const seen = findHandoff(graph, address);
    refuseUnlessClosable(seen);
    const work = { directory, commit: await commitOf(directory, 'HEAD') };
    const result = await preflight({ workplace, graph, handoff: seen, work }, signal, false);
    if (!result) throw new Refusal(`${address} is still open: its check was stopped.`);
    return decide(workplace, address, by, async ({ repo }, handoff) => {
      refuseUnlessClosable(handoff);
      const change = await closingChange(repo, handoff, work, result);
      if (change.check === 'passed') return { ...change, ...closedWith(handoff, note, change.evidence) };
      if (handoff.receipt?.check !== 'due') return change;
      // The task's own work may yet pass.
      const next = `Its task's work is still to be checked: intray handoff drain ${handoff.to}`;
      throw new Refusal(`${address} is not done. ${change.check_problem} ${next}`);
    });
  };
  const handoff = await withHandoffLease(workplace, preflightLeaseOf(name.to), close, signal);
  // After the receipt: a crash in between must not leave a cancelled task to be read as the outcome.
  if (!isOpen(handoff)) await stopTask(workplace, handoff, 'Its handoff was done by hand.', by);
  return handoff;
}

type Waiver = { reason: string; hash?: string };

/** Only a check that has failed can be waived, so that the person knows what they let through. */
export async function waiveHandoff(workplace: Workplace, id: string, waiver: Waiver, by: string): Promise<Handoff> {
  const waived = await decide(workplace, id, by, async (_, handoff) => {
    const { address, receipt } = handoff;
    refuseUnlessClosable(handoff);
    if (receipt?.check !== 'failed') {
      throw new Refusal(`${address} has no failed check to waive. First try: intray handoff done ${address}`);
    }
    refuseIfChanged(handoff, waiver.hash);
    return {
      ...closedWith(handoff, waiver.reason),
      disposition: 'done',
      check: 'waived',
      waived_by: by,
      moved: undefined,
    };
  });
  await stopTask(workplace, waived, 'Its handoff was closed with a waiver.', by);
  return waived;
}

/** Past this, the request is as a person approved it, and its own commands may run. */
function refuseUnlessClosable(handoff: Handoff): void {
  const { address, receipt, state, reason, bad } = handoff;
  refuseIfEnded(handoff);
  if (isEdited(handoff) || bad) throw new Refusal(`${address} is blocked. ${reason}`);
  if (receipt?.approved_at) return;
  const first = `A person must first: intray handoff approve ${address} --by-hand`;
  throw new Refusal(`${address} has not been approved. ${state === 'awaiting_approval' ? first : reason}`);
}

function refuseIfChanged(handoff: Handoff, hash: string | undefined): void {
  if (hash === undefined || hash === approvalHashOf(handoff)) return;
  const { address } = handoff;
  throw new Refusal(`${address} has changed since you saw it. Read it again: intray handoff show ${address}`);
}

function refuseIfEnded(handoff: Handoff): void {
  const { address, state, reason } = handoff;
  if (!isOpen(handoff)) throw new Refusal(`${address} has already ended as ${state}. ${reason}`);
}

/** The reason is one line, so a longer note is kept whole in the body. */
function closedWith({ receipt, hash }: Handoff, note: string, before = receipt?.evidence): ReceiptChange {
  const isLong = note.length > 500 || note.trim().includes('\n');
  const evidence = [before, isLong && note].filter(Boolean).join('\n\n');
  return { reason: note, evidence, request_hash: hash, task_problem: undefined, preflights_begun: undefined };
}

/** Writes the change that `choose` gives into the receipt of an open handoff, and follows it through. */
function decide(
  workplace: Workplace,
  typed: string,
  by: string,
  choose: (receiver: Receiver, handoff: Handoff) => Promise<ReceiptChange>,
): Promise<Handoff> {
  const { to, address } = findHandoff(readGraph(workplace), typed);
  return asReceiver(workplace, to, async (receiver) => {
    // Its task may have ended, or been retried, since the receipt was written.
    await followTasks(receiver);
    const handoff = findHandoff(receiver.graph, address);
    refuseIfEnded(handoff);
    if (handoff.bad?.file === handoff.receiptFile) throw new Refusal(`${handoff.bad.file}: ${handoff.bad.problem}`);
    await receiver.write(handoff, await choose(receiver, handoff), by);
    receiver.refresh();
    await updateReceipts(receiver);
    return findHandoff(receiver.graph, address);
  });
}
