// What the operations that change one task have in common.
import { findTask } from '../../engine/find.js';
import { confirmed, steer } from '../../engine/steer.js';
import type { GoodEntry } from '../../queue/entry.js';
import { ownTask } from '../../run/actor.js';
import { Refusal } from '../../sys/errors.js';
import type { Page } from '../../sys/terminal.js';
import { MAX_FRONTMATTER_BYTES, MAX_TASK_BYTES } from '../../task/format/document.js';
import { type Task, textOf } from '../../task/task.js';
import type { TaskEvent } from '../../task/transitions/table.js';
import type { Context } from './operation.js';
import { type Steered, summaryOf } from './views.js';

export type { Steered };

/** A run may steer only its own subtasks. */
export async function taskToSteer({ workplace, actor }: Context, id: string): Promise<GoodEntry> {
  const entry = await findTask(workplace, id);
  if (actor.kind === 'run' && entry.task.header.parent !== ownTask(workplace, actor).entry.task.id) {
    throw new Refusal(`${entry.task.id} is not one of this task's subtasks.`);
  }
  return entry;
}

/** With `confirm`, it waits for a running task's daemon to act. */
export async function steerTask(
  context: Context,
  entry: GoodEntry,
  event: TaskEvent,
  confirm: boolean = true,
): Promise<Steered> {
  const sent = await steer(context.workplace, entry, event, context.by);
  const steered = confirm ? await confirmed(context.workplace, sent) : sent;
  return { ...summaryOf(steered), ...(steered.message && { pending: true }) };
}

/** A person's words are refused whole rather than cut. */
export function refuseIfTooLong(task: Task, text: string): void {
  if (Buffer.byteLength(textOf(task)) + Buffer.byteLength(text) <= MAX_TASK_BYTES - 2 * MAX_FRONTMATTER_BYTES) return;
  throw new Refusal('With that text the task would reach its limit of 4 MiB. Put it in a file, and give the path.');
}

export function printSteered(task: Steered, page: Page): void {
  const where =
    task.outcome ?? (task.waiting_for ? `waiting for ${task.waiting_for}` : `in ${task.state}/ for ${task.assignee}`);
  page.line(`${task.id}: ${task.pending ? 'running; its daemon has been told' : where}`);
}
