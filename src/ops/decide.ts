// What a person says to a task that waits for them: an answer, a yes or a no.
import * as v from 'valibot';
import { gatherFacts } from '../engine/facts.js';
import { findTask, requestAbove } from '../engine/find.js';
import { formatRef } from '../task/ref.js';
import { requestOutOfBudget } from '../task/transitions/approve.js';
import { decisionsAbout } from './base/feature.js';
import { operation, people, taskId, words } from './base/operation.js';
import { printSteered, refuseIfTooLong, type Steered, steerTask } from './base/steering.js';

export const answer = operation({
  name: 'answer',
  summary: "Answer a task's question, so that it goes on",
  input: v.strictObject({ id: taskId, text: words('the answer') }),
  allowed: people,
  async run(context, { id, text }): Promise<Steered> {
    const entry = await findTask(context.workplace, id);
    refuseIfTooLong(entry.task, text);
    return steerTask(context, entry, { type: 'answer', text });
  },
  cli: {
    args: ['id', 'text'],
    examples: ['intray answer k3f9q2 "Yes, ship it on Friday"'],
    print: printSteered,
  },
});

export const approve = operation({
  name: 'approve',
  summary: 'Let a task or handoff that waits for your decision go on',
  input: v.strictObject({
    id: words("the task's id or any unambiguous part of it, or a handoff's address"),
    hash: v.optional(words('approve only if the text still has this hash, from show')),
  }),
  allowed: people,
  async run(context, { id, hash }): Promise<Steered> {
    const { workplace, by } = context;
    const other = await decisionsAbout(context, id);
    if (other) return other.approve(workplace, id, hash, by);
    return steerTask(context, await findTask(workplace, id), { type: 'approve', hash });
  },
  cli: {
    args: ['id'],
    examples: ['intray approve k3f9q2'],
    print: printSteered,
  },
});

export const reject = operation({
  name: 'reject',
  summary: 'End a task or handoff that waits for your decision, without running it',
  input: v.strictObject({
    id: words("the task's id or any unambiguous part of it, or a handoff's address"),
    reason: v.optional(words('why, for the report')),
  }),
  allowed: people,
  otherwise: 'To turn down the work that you are reviewing, use "fail --rejected".',
  async run(context, { id, reason = `By ${context.by}.` }): Promise<Steered> {
    const { workplace, by } = context;
    const other = await decisionsAbout(context, id);
    if (other) return other.reject(workplace, id, reason, by);
    const entry = await findTask(workplace, id);
    // A request's budget is put to a person through one of its tasks, so saying no to that task ends the request.
    const request = requestOutOfBudget(entry.task, gatherFacts(workplace, entry.task));
    if (!request) return steerTask(context, entry, { type: 'reject', reason });
    const why = `Its budget was used up, and was not extended. ${reason}`;
    const root = formatRef(await requestAbove(workplace, entry.task));
    return steerTask(context, await findTask(workplace, root), { type: 'cancel', reason: why });
  },
  cli: {
    args: ['id', 'reason'],
    examples: ['intray reject k3f9q2 "Not before the launch"'],
    print: printSteered,
  },
});
