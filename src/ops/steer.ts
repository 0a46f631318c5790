// Changing the course of one task.

import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import { hasChanges } from '../queue/changes.js';
import type { GoodEntry } from '../queue/entry.js';
import { place } from '../queue/place.js';
import { refusalOf } from '../task/problem.js';
import { alreadyEnded, refuseIfEnded } from '../task/transitions/change.js';
import type { Context } from './base/operation.js';
import { operation, people, peopleAndManagers, taskId, words } from './base/operation.js';
import { printSteered, refuseIfTooLong, type Steered, steerTask, taskToSteer } from './base/steering.js';
import { summaryOf } from './base/views.js';

export const cancel = operation({
  name: 'cancel',
  summary: 'Cancel a task and all its subtasks, stopping any that are running',
  input: v.strictObject({ id: taskId, reason: v.optional(words('why, for the report')) }),
  allowed: peopleAndManagers,
  async run(context, { id, reason }): Promise<Steered> {
    const entry = await taskToSteer(context, id);
    if (await holdBackChanges(context, entry)) return summaryOf(entry);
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

/** Voids a decision to merge a finished request's change. False if there was none, or it has been carried out. */
async function holdBackChanges({ workplace, actor, by, say }: Context, { task }: GoodEntry): Promise<boolean> {
  if (!task.outcome || actor.kind === 'run' || !hasChanges(workplace.layout)) return false;
  const heldBack = await (await import('../changes/landing/decisions.js')).withdraw(workplace, task, by);
  for (const { branch, base } of heldBack) say(`${branch} will not be merged into ${base} unless you say so again.`);
  return heldBack.length > 0;
}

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
    refuseIfTooLong(entry.task, text);
    // Until its change has landed, a finished request can still be corrected.
    if (entry.task.outcome && context.actor.kind !== 'run' && hasChanges(context.workplace.layout)) {
      const [{ openChangesOf }, { reopen }] = await Promise.all([
        import('../changes/landing/decisions.js'),
        import('../changes/landing/send-back.js'),
      ]);
      await holdBackChanges(context, entry);
      if (openChangesOf(context.workplace.layout, entry.task).length > 0)
        return summaryOf(await reopen(context.workplace, entry, text, context.by));
    }
    refuseIfEnded(entry.task);
    return steerTask(context, entry, { type: 'amend', text }, false);
  },
  cli: {
    args: ['id', 'text'],
    examples: ['intray amend k3f9q2 "Use the new logo"'],
    print: printSteered,
  },
});
