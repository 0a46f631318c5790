// Changing the course of one task.
import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import { place } from '../queue/place.js';
import { refusalOf } from '../task/problem.js';
import { alreadyEnded, refuseIfEnded } from '../task/transitions/change.js';
import { operation, people, peopleAndManagers, taskId, words } from './base/operation.js';
import { printSteered, refuseIfTooLong, type Steered, steerTask, taskToSteer } from './base/steering.js';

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
  cli: {
    args: ['id', 'reason'],
    examples: ['intray cancel k3f9q2', 'intray cancel k3f9q2 "No longer needed"'],
    print: printSteered,
  },
});

export const retry = operation({
  name: 'retry',
  summary: 'Run a finished task again, skip the wait before a retry, or give back a task that was taken by hand',
  input: v.strictObject({ id: taskId }),
  allowed: people,
  async run(context, { id }): Promise<Steered> {
    const { workplace } = context;
    let entry = await findTask(workplace, id);
    if (entry.state === 'archive')
      entry = await findTask(workplace, (await place(workplace.layout, entry.path, 'done', entry.name)) ?? id);
    return steerTask(context, entry, { type: 'retry' });
  },
  cli: {
    args: ['id'],
    examples: ['intray retry k3f9q2'],
    print: printSteered,
  },
});

export const reassign = operation({
  name: 'reassign',
  summary: 'Give a task to another role, stopping it if it is running',
  input: v.strictObject({ id: taskId, role: words('who is to do it instead') }),
  allowed: people,
  async run(context, { id, role }): Promise<Steered> {
    const { name } = context.workplace.office.role(role);
    const entry = await findTask(context.workplace, id);
    refuseIfEnded(entry.task);
    return steerTask(context, entry, { type: 'reassign', role: name });
  },
  cli: {
    args: ['id', 'role'],
    examples: ['intray reassign k3f9q2 frontend'],
    print: printSteered,
  },
});

export const amend = operation({
  name: 'amend',
  summary:
    'Correct a task in flight. A waiting manager wakes at once; a running worker starts again with the correction',
  input: v.strictObject({ id: taskId, text: words('the correction') }),
  allowed: peopleAndManagers,
  async run(context, { id, text }): Promise<Steered> {
    const entry = await taskToSteer(context, id);
    refuseIfEnded(entry.task);
    refuseIfTooLong(entry.task, text);
    return steerTask(context, entry, { type: 'amend', text }, false);
  },
  cli: {
    args: ['id', 'text'],
    examples: ['intray amend k3f9q2 "Use the new logo"'],
    print: printSteered,
  },
});
