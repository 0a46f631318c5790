import { digest } from '../sys/random.js';
import { requestOf } from './format/body.js';
import { bodyOf, type Task } from './task.js';

/** An approval covers the text that it was given for, and who will do what with it. */
export function approvalHash({ assignee, header, document }: Task): string {
  return digest(JSON.stringify([assignee, header.title, header.repo, header.verify, document.body]));
}

export function isApproved(task: Task): boolean {
  return task.header.approved !== undefined && task.header.approved === approvalHash(task);
}

// A resumed conversation already holds most of its task, so it is sent only what has been added.

const markOf = (text: string): string => `${text.length}-${digest(text, 8)}`;

/** The value of `text_seen` once a conversation has been given the task as it stands. */
export function seenMark(task: Task): string {
  return markOf(requestOf(bodyOf(task)).trimEnd());
}

/** What the conversation has not seen, which may be nothing. Undefined if it needs the whole task. */
export function unseenText(task: Task): string | undefined {
  const { text_seen } = task.header;
  if (!text_seen) return undefined;
  const request = requestOf(bodyOf(task));
  const length = Number.parseInt(text_seen, 10);
  return markOf(request.slice(0, length)) === text_seen ? request.slice(length).trim() : undefined;
}
