import { endedTasks, type Facts } from '../facts.js';
import { defineProblem } from '../problem.js';
import { quoteRef, type TaskRef } from '../ref.js';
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

export const awaitingTasks = defineProblem<{ ids: string[] }>('tasks', {
  en: ({ ids }) => ({ text: `${ids.length > 3 ? `${ids.length} tasks` : ids.join(', ')} to finish` }),
  // For the varieties below, which are the only ones that a person is told of.
  ja: '先に終わるはずのタスクが成功しなかったか、見つかりません。このまま進めるか判断してください。',
});

const awaitingSubtasks = defineProblem('tasks.subtasks', { en: () => ({ text: 'its subtasks to finish' }) });

const afterUnsuccessful = defineProblem<{ other: TaskRef; outcome?: string }>('tasks.unsuccessful', {
  en: ({ other, outcome }, subject) => ({
    text: `a decision, since ${other.id} ended as ${outcome}`,
    remedy: `intray retry ${quoteRef(other)}, ${approveOrReject(subject)}`,
  }),
});

const afterMissing = defineProblem<{ id: string }>('tasks.missing', {
  en: ({ id }, subject) => ({
    text: `a decision, since there is no task ${id}`,
    remedy: `correct the id in the file, ${approveOrReject(subject)}`,
  }),
});

const afterBadFile = defineProblem<{ fault: string }>('tasks.bad-file', {
  en: ({ fault }) => ({ text: `a fix to ${fault}`, remedy: 'fix that file' }),
});

export const dependencies: WaitCheck = (task, facts) => {
  const [other] = unsuccessfulDependencies(task, facts);
  if (other && task.header.on_dependency_rejected !== 'continue')
    return afterUnsuccessful({ task }, { other: { id: other.id, name: other.name }, outcome: other.outcome });
  const ids = dependenciesOf(task);
  return untilEnded(task, ids, facts, awaitingTasks({ task }, { ids }));
};

export const subtasks: WaitCheck = (task, facts) => {
  // A run that is due a retry was woken before its subtasks ended, and still has that to do.
  return task.header.retry_at
    ? undefined
    : untilEnded(task, openSubtasksOf(task), facts, awaitingSubtasks({ task }, {}));
};

function untilEnded(task: Task, ids: string[], facts: Facts, wait: Wait): Wait | undefined {
  const [missing] = missingOf(ids, facts);
  if (missing) return afterMissing({ task }, { id: missing });
  const fault = ids.flatMap((id) => facts.sightings(id)).find((sighting) => sighting.problem)?.problem;
  if (fault) return afterBadFile({ task }, { fault });
  return ids.every((id) => endedTasks(facts.sightings(id))) ? undefined : wait;
}
