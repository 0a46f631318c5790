import { isApproved } from '../fingerprints.js';
import { typedRefOf } from '../ref.js';
import type { Task } from '../task.js';
import { approveOrReject, type WaitCheck } from './wait.js';

export const approval: WaitCheck = (task) => {
  if (task.header.approval !== 'required' || isApproved(task)) return undefined;
  const description = task.header.approved ? 'approval, since its text has changed' : 'approval';
  return { kind: 'approval', description, remedy: approveOrReject(task) };
};

export const hold: WaitCheck = (task) => {
  const reason = task.header.held_because ?? (isHeldByHand(task) ? 'it was put in waiting/ by hand' : undefined);
  if (reason === undefined) return undefined;
  return { kind: 'approval', description: `approval, since ${reason}`, remedy: approveOrReject(task) };
};

/** A person moved it to waiting/. A file that was written there with a condition of its own waits only for that. */
export function isHeldByHand({ header }: Task): boolean {
  const hasCondition = header.after || header.not_before || header.approval || header.continues;
  return header.status !== 'waiting' && (header.status !== undefined || !hasCondition);
}

export const answer: WaitCheck = (task) => {
  const { header } = task;
  if (header.asked === undefined) return undefined;
  return {
    kind: 'answer',
    description: `an answer to: ${header.asked}`,
    remedy: `intray answer ${typedRefOf(task)} "..."`,
  };
};

export const budget: WaitCheck = (task, facts) => {
  if (!facts.overdraft) return undefined;
  const { description, until, occurrence } = facts.overdraft;
  return {
    kind: 'budget',
    description: `approval, since ${description}`,
    remedy: approveOrReject(task),
    until,
    occurrence,
  };
};
