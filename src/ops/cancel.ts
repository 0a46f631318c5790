import * as v from 'valibot';
import { refusalOf } from '../task/problem.js';
import { alreadyEnded, refuseIfEnded } from '../task/transitions/change.js';
import { type Command, commandFor } from './base/command.js';
import { operation, peopleAndManagers, taskId, words } from './base/operation.js';
import { type Steered, steerTask, taskToSteer } from './base/steering.js';
import { printSteered } from './base/task-rows.js';

export const cancel = operation({
  name: 'cancel',
  summary: 'Cancel a task and all its subtasks, stopping any that are running',
  input: v.strictObject({ id: taskId, reason: v.optional(words('why, for the report')) }),
  allowed: peopleAndManagers,
  async run(context, { id, reason }): Promise<Steered> {
    const entry = await taskToSteer(context, id);
    refuseIfEnded(entry.task);
    const task = await steerTask(context, entry, { type: 'cancel', reason: reason ?? `By ${context.by}.` });
    if (task.outcome && task.outcome !== 'cancelled')
      throw refusalOf(alreadyEnded({ task }, { outcome: task.outcome, isTooLate: true }));
    return task;
  },
});

export const command: Command = commandFor(cancel, {
  args: ['id', 'reason'],
  examples: ['intray cancel k3f9q2', 'intray cancel k3f9q2 "No longer needed"'],
  print: printSteered,
});
