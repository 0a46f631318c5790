// Waits that a person ends.
import { isApproved } from '../fingerprints.js';
import { defineProblem } from '../problem.js';
import { quoteRef } from '../ref.js';
import type { Task } from '../task.js';
import { approveOrReject, type WaitCheck } from './wait.js';

/** With no `reason`, it is the task's own `approval: required`. */
export const awaitingApproval = defineProblem<{ reason?: string }>('approval', {
  en: ({ reason }, subject) => ({
    text: reason ? `approval, since ${reason}` : 'approval',
    remedy: approveOrReject(subject),
  }),
  ja: '承認を待っています。',
});

export const approval: WaitCheck = (task) => {
  if (task.header.approval !== 'required' || isApproved(task)) return undefined;
  return awaitingApproval({ task }, { reason: task.header.approved && 'its text has changed' });
};

export const hold: WaitCheck = (task) => {
  const reason = task.header.held_because ?? (isHeldByHand(task) ? 'it was put in waiting/ by hand' : undefined);
  return reason === undefined ? undefined : awaitingApproval({ task }, { reason });
};

/** A person moved it to waiting/. A file that was written there with a condition of its own waits only for that. */
export function isHeldByHand({ header }: Task): boolean {
  const hasCondition = header.after || header.not_before || header.approval || header.continues;
  return header.status !== 'waiting' && (header.status !== undefined || !hasCondition);
}

export const awaitingAnswer = defineProblem<{ question: string }>('answer', {
  en: ({ question }, { task = { id: '' } }) => ({
    text: `an answer to: ${question}`,
    remedy: `intray answer ${quoteRef(task)} "..."`,
  }),
});

export const answer: WaitCheck = (task) =>
  task.header.asked === undefined ? undefined : awaitingAnswer({ task }, { question: task.header.asked });

/** `request` is set if the budget is a whole request's, and not a role's. */
export const overBudget = defineProblem<{ budget: string; request?: string }>('budget', {
  en: ({ budget }, subject) => ({ text: `approval, since ${budget} is used up`, remedy: approveOrReject(subject) }),
  ja: '予算を使い切ったため、作業を止めています。',
});

export const budget: WaitCheck = (task, { overdraft }) =>
  overdraft &&
  overBudget(
    { task },
    { budget: overdraft.name, request: overdraft.request },
    { until: overdraft.until, key: overdraft.occurrence },
  );
