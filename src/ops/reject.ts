import * as v from 'valibot';
import { gatherFacts } from '../engine/facts.js';
import { findTask, requestAbove } from '../engine/find.js';
import { formatRef } from '../task/ref.js';
import { requestOutOfBudget } from '../task/transitions/approve.js';
import { type Command, commandFor } from './base/command.js';
import { decisionsAbout } from './base/feature.js';
import { operation, people, words } from './base/operation.js';
import { type Steered, steerTask } from './base/steering.js';
import { printSteered } from './base/task-rows.js';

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
});

export const command: Command = commandFor(reject, {
  args: ['id', 'reason'],
  examples: ['intray reject k3f9q2 "Not before the launch"'],
  print: printSteered,
});
