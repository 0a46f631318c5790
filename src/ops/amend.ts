import * as v from 'valibot';
import { Refusal } from '../sys/errors.js';
import { MAX_FRONTMATTER_BYTES, MAX_TASK_BYTES } from '../task/format/document.js';
import { type Task, textOf } from '../task/task.js';
import { refuseIfEnded } from '../task/transitions/change.js';
import { type Command, commandFor } from './base/command.js';
import { operation, peopleAndManagers, taskId, words } from './base/operation.js';
import { type Steered, steerTask, taskToSteer } from './base/steering.js';
import { printSteered } from './base/task-rows.js';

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
});

/** A person's words are refused whole rather than cut. */
export function refuseIfTooLong(task: Task, text: string): void {
  if (Buffer.byteLength(textOf(task)) + Buffer.byteLength(text) <= MAX_TASK_BYTES - 2 * MAX_FRONTMATTER_BYTES) return;
  throw new Refusal('With that text the task would reach its limit of 4 MiB. Put it in a file, and give the path.');
}

export const command: Command = commandFor(amend, {
  args: ['id', 'text'],
  examples: ['intray amend k3f9q2 "Use the new logo"'],
  print: printSteered,
});
