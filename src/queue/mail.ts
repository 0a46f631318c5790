// Messages for a task that someone else holds. Whoever next rewrites the task acts on them.
import path from 'node:path';
import * as v from 'valibot';
import { newId } from '../task/name.js';
import type { Task } from '../task/task.js';
import { type TaskEvent, transitions } from '../task/transitions/table.js';
import type { Layout } from './layout.js';
import type { Queue } from './queue.js';
import { readRecords, type Stored, writeRecord } from './records.js';

export type Message = { id: string; task: string; name: string; event: TaskEvent; by: string };

const messageShape = v.object({
  id: v.string(),
  task: v.string(),
  name: v.string(),
  event: v.object({ type: v.picklist(Object.keys(transitions)) }),
  by: v.string(),
});

export const mailboxOf = (layout: Layout): string => path.join(layout.state, 'mail');

export function messageFor(task: Task, event: TaskEvent, by: string): { fileName: string; content: string } {
  const message: Message = { id: newId(Date.now(), 'UTC'), task: task.id, name: task.name, event, by };
  return { fileName: `${task.id}.${message.id}.json`, content: JSON.stringify(message) };
}

export async function leaveMessage(queue: Queue, task: Task, event: TaskEvent, by: string): Promise<string> {
  const { fileName, content } = messageFor(task, event, by);
  const file = path.join(mailboxOf(queue.layout), fileName);
  await writeRecord(queue, file, content);
  return file;
}

/** For a task that has been renamed. The id stays, so a message that was read already is not acted on again. */
export function readdress(queue: Queue, { file, ...message }: Stored<Message>, name: string): Promise<void> {
  return writeRecord(queue, file, JSON.stringify({ ...message, name }));
}

/** Oldest first. */
export function messagesFor(layout: Layout, task: Task): Stored<Message>[] {
  return readRecords<Message>(mailboxOf(layout), `${task.id}.`, messageShape).filter(({ name }) => name === task.name);
}

export function allMessages(layout: Layout): Stored<Message>[] {
  return readRecords<Message>(mailboxOf(layout), '', messageShape);
}
