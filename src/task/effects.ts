// What must be done outside a task once it is recorded. Effects follow from the recorded text alone,
// so that recovery can repeat them after a crash.

import type { Facts } from './facts.js';
import { needsPerson } from './problem.js';
import { openSubtasksOf, type Task } from './task.js';
import { waitsOf } from './waits/table.js';
import type { Wait } from './waits/wait.js';

export type Effect =
  /** Lets the held tasks that this one names into the queue. */
  | { type: 'release'; ids: string[] }
  | { type: 'cancelSubtasks'; ids: string[] }
  | { type: 'extendBudget'; scope: string; stamp: string }
  | { type: 'tell'; wait: Wait };

export function effectsOf(task: Task, facts: Facts): Effect[] {
  const open = openSubtasksOf(task);
  const { parent } = task.header;
  const effects: Effect[] = [];
  if (open.length > 0) effects.push({ type: task.outcome ? 'cancelSubtasks' : 'release', ids: open });
  if (task.state === 'done' && parent && !task.header.root) effects.push({ type: 'release', ids: [parent] });
  const [scope, stamp] = task.header.budget_extended?.split(' ') ?? [];
  if (scope && stamp) effects.push({ type: 'extendBudget', scope, stamp });
  const wait = task.state === 'waiting' ? waitsOf(task, facts).find(needsPerson) : undefined;
  if (wait) effects.push({ type: 'tell', wait });
  return effects;
}
