import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import { refuseIfEnded } from '../task/transitions/change.js';
import { type Command, commandFor } from './base/command.js';
import { operation, people, taskId, words } from './base/operation.js';
import { type Steered, steerTask } from './base/steering.js';
import { printSteered } from './base/task-rows.js';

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
});

export const command: Command = commandFor(reassign, {
  args: ['id', 'role'],
  examples: ['intray reassign k3f9q2 frontend'],
  print: printSteered,
});
