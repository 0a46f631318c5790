import { shellQuote } from '../sys/text.js';
import { isPlainId } from './name.js';
import type { Task } from './task.js';

/** `refOf` for a command that a person will paste. A name written by hand may hold spaces, or anything else. */
export function typedRefOf(task: Pick<Task, 'id' | 'name'>): string {
  const ref = refOf(task);
  return /^[\w.\u0080-\uffff-]+$/.test(ref) && !/\s/.test(ref) ? ref : shellQuote(ref);
}

/** What to type to name just this task: others may share a plain id. */
export function refOf({ id, name }: Pick<Task, 'id' | 'name'>): string {
  return isPlainId(id) ? name : id;
}
