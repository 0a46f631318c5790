import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import { refuseIfTooLong } from './amend.js';
import { type Command, commandFor } from './base/command.js';
import { operation, people, taskId, words } from './base/operation.js';
import { type Steered, steerTask } from './base/steering.js';
import { printSteered } from './base/task-rows.js';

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
});

export const command: Command = commandFor(answer, {
  args: ['id', 'text'],
  examples: ['intray answer k3f9q2 "Yes, ship it on Friday"'],
  print: printSteered,
});
