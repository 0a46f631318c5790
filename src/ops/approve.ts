import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import { type Command, commandFor } from './base/command.js';
import { decisionsAbout } from './base/feature.js';
import { operation, people, words } from './base/operation.js';
import { type Steered, steerTask } from './base/steering.js';
import { printSteered } from './base/task-rows.js';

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
});

export const command: Command = commandFor(approve, {
  args: ['id'],
  examples: ['intray approve k3f9q2'],
  print: printSteered,
});
