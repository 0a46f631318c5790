import type { Facts } from '../facts.js';
import { typedRefOf } from '../ref.js';
import type { Task } from '../task.js';

/** A reason that a task cannot run yet. */
export type Wait = {
  kind: 'time' | 'tasks' | 'answer' | 'approval' | 'budget' | 'pause';
  /** Finishes "Waiting for ...". It is stored in the file, so it must not change as time passes. */
  description: string;
  /** What to do about it. Set exactly when only a person can end the wait. */
  remedy?: string;
  /** When it ends by itself. */
  until?: number;
  /** Set when many tasks may wait for the same thing, so that a person is told only once. */
  occurrence?: string;
};

/** Gives the wait while it is not satisfied. */
export type WaitCheck = (task: Task, facts: Facts) => Wait | undefined;

export function needsPerson(wait: Wait): boolean {
  return wait.remedy !== undefined;
}

export function approveOrReject(task: Task): string {
  return `intray approve ${typedRefOf(task)}, or intray reject ${typedRefOf(task)}`;
}
