import type { Facts } from '../facts.js';
import type { Problem, Subject } from '../problem.js';
import { quoteRef } from '../ref.js';
import type { Task } from '../task.js';

/**
 * A reason that a task cannot run yet. Its text finishes "Waiting for ...", and is stored in the file, so it must not
 * change as time passes. It has a `key` if many tasks may wait for the same thing, so that a person is told only once.
 */
export type Wait = Problem;

/** Gives the wait while it is not satisfied. */
export type WaitCheck = (task: Task, facts: Facts) => Wait | undefined;

export function approveOrReject({ task = { id: '' } }: Subject): string {
  return `intray approve ${quoteRef(task)}, or intray reject ${quoteRef(task)}`;
}
