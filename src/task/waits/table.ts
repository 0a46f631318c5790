import type { Facts } from '../facts.js';
import type { State, Task } from '../task.js';
import { answer, approval, budget, hold } from './person.js';
import { dependencies, subtasks } from './tasks.js';
import { pause, retryTime, startTime } from './time.js';
import type { Wait, WaitCheck } from './wait.js';

/** These send a task from inbox/ to waiting/. */
const conditions: WaitCheck[] = [approval, dependencies, startTime];

/** These count only in waiting/, so that moving a file to inbox/ by hand overrides them. */
const suspensions: WaitCheck[] = [answer, hold, subtasks, retryTime];

const checksByState: Partial<Record<State, WaitCheck[]>> = {
  inbox: conditions,
  waiting: [...suspensions, ...conditions],
};

/** What keeps the task in waiting/, or would send it there. */
export function waitsOf(task: Task, facts: Facts): Wait[] {
  const checks = checksByState[task.state];
  const waits = checks?.flatMap((check) => check(task, facts) ?? []) ?? [];
  // Nobody is asked for more budget until it is the only thing in the way.
  const overdraft = checks && waits.length === 0 ? budget(task, facts) : undefined;
  return overdraft ? [overdraft] : waits;
}

/** Every reason that the task is not running. A pause moves no file. */
export function reasonsOf(task: Task, facts: Facts): Wait[] {
  const paused = task.state === 'inbox' ? pause(task, facts) : undefined;
  return [...waitsOf(task, facts), ...(paused ? [paused] : [])];
}
