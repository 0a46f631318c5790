// Which task is meant. An id is not always enough: tasks that were named by hand may share a plain one.
import { shellQuote } from '../sys/text.js';
import { isPlainId } from './name.js';

/** `name` is the file's name without `.md`, where it is known. Every Task is one of these. */
export type TaskRef = { id: string; name?: string };

/** The one string that names the task, in stored records, in JSON and on buttons. */
export function formatRef({ id, name = id }: TaskRef): string {
  return isPlainId(id) ? name : id;
}

export function parseRef(text: string): TaskRef {
  const id = /^(.+?)__/s.exec(text)?.[1];
  return id ? { id, name: text } : { id: text };
}

/** For a command that a person will paste. A name written by hand may hold spaces, or anything else. */
export function quoteRef(task: TaskRef): string {
  const text = formatRef(task);
  return /^[\w.\u0080-\uffff-]+$/.test(text) && !/\s/.test(text) ? text : shellQuote(text);
}
