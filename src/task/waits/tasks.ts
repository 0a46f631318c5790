import { endedTasks, type Facts } from '../facts.js';
import { typedRefOf } from '../ref.js';
import { openSubtasksOf, type Task } from '../task.js';
import { approveOrReject, type Wait, type WaitCheck } from './wait.js';

/** The tasks that must end before this one starts. Those whose reports it already has are behind it. */
export function dependenciesOf({ header }: Task): string[] {
  const settled = new Set(header.briefed);
  const all = new Set([...(header.after ?? []), ...(header.continues ? [header.continues] : [])]);
  return [...all].filter((id) => !settled.has(id));
}

/** Dependencies that ended, but not well. Picking up failed work is what `continues` alone is for. */
export function unsuccessfulDependencies(task: Task, facts: Facts): Task[] {
  return dependenciesOf(task)
    .filter((id) => task.header.after?.includes(id) && !task.header.waived?.includes(id))
    .flatMap((id) => facts.sightings(id).flatMap((sighting) => sighting.task ?? []))
    .filter(({ outcome }) => outcome !== undefined && outcome !== 'succeeded');
}

export function missingOf(ids: string[], facts: Facts): string[] {
  return ids.filter((id) => facts.sightings(id).length === 0);
}

export const dependencies: WaitCheck = (task, facts) => {
  const [unsuccessful] = unsuccessfulDependencies(task, facts);
  if (unsuccessful && task.header.on_dependency_rejected !== 'continue') {
    const description = `a decision, since ${unsuccessful.id} ended as ${unsuccessful.outcome}`;
    return { kind: 'tasks', description, remedy: `intray retry ${typedRefOf(unsuccessful)}, ${approveOrReject(task)}` };
  }
  const ids = dependenciesOf(task);
  const listed = ids.length > 3 ? `${ids.length} tasks` : ids.join(', ');
  return untilEnded(task, ids, facts, `${listed} to finish`);
};

export const subtasks: WaitCheck = (task, facts) => {
  // A run that is due a retry was woken before its subtasks ended, and still has that to do.
  return task.header.retry_at ? undefined : untilEnded(task, openSubtasksOf(task), facts, 'its subtasks to finish');
};

function untilEnded(task: Task, ids: string[], facts: Facts, description: string): Wait | undefined {
  const [missing] = missingOf(ids, facts);
  if (missing) {
    const remedy = `correct the id in the file, ${approveOrReject(task)}`;
    return { kind: 'tasks', description: `a decision, since there is no task ${missing}`, remedy };
  }
  const problem = ids.flatMap((id) => facts.sightings(id)).find((sighting) => sighting.problem)?.problem;
  if (problem) return { kind: 'tasks', description: `a fix to ${problem}`, remedy: 'fix that file' };
  return ids.every((id) => endedTasks(facts.sightings(id))) ? undefined : { kind: 'tasks', description };
}
