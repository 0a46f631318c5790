// What a file in inbox/ needs before it can run.

import { wouldChange } from '../engine/facts.js';
import type { Workplace } from '../engine/workplace.js';
import type { Locator } from '../queue/locate.js';
import { ORCHESTRATOR, type Task } from '../task/task.js';
import type { TaskEvent } from '../task/transitions/table.js';
import { routeOf } from './route.js';

/** What makes a well-formed task a bad file in this office. */
export function problemOf({ office }: Workplace, task: Task): string | undefined {
  if (task.outcome) return undefined;
  if (!office.hasRole(task.assignee)) {
    const unaddressed = task.assignee === ORCHESTRATOR && !task.header.assignee;
    if (!unaddressed) return office.noSuchRole(task.assignee);
    return `It names no assignee, and there is no orchestrator. Add "assignee:" with one of: ${office.roleNames().join(', ')}.`;
  }
  const repo = office.repoNameOf(task);
  return repo === undefined ? undefined : office.repoProblem(repo);
}

/** `problemOf` for many tasks at once: it looks each role and repository up only once. */
export function problemFinder(workplace: Workplace): (task: Task) => string | undefined {
  const fine = new Set<string>();
  return (task) => {
    const key = `${task.assignee} ${task.header.repo}`;
    if (task.outcome || fine.has(key)) return undefined;
    const problem = problemOf(workplace, task);
    if (!problem) fine.add(key);
    return problem;
  };
}

/** The step that comes first, for a task that must be routed or must wait. No model is needed for either. */
export function intakeOf(workplace: Workplace, task: Task, locate?: Locator): TaskEvent | undefined {
  return routingOf(workplace, task) ?? (wouldChange(workplace, task, locate) ? { type: 'review' } : undefined);
}

export function routingOf({ office }: Workplace, task: Task): TaskEvent | undefined {
  const role = routeOf(office, task);
  return role ? { type: 'reassign', role, from: ORCHESTRATOR } : undefined;
}
