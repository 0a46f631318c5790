// A finished task that is back in the queue starts afresh, and so does a copy of any task.
import { withKeys } from './edit.js';
import type { Facts } from './facts.js';
import type { Header } from './header.js';
import { isId } from './name.js';
import { openSubtasksOf, type Task, taskOf } from './task.js';
import { NOT_SUSPENDED } from './transitions/change.js';

const without = (...keys: (keyof Header)[]): Header => Object.fromEntries(keys.map((key) => [key, undefined]));

const RESULT = without('outcome', 'outcome_reason', 'finished_at', 'attempts', 'waived', 'approved');
const ROUNDS = without('rounds', 'delegations');
const PLACE_IN_TREE = without('parent', 'root', 'above');
const OWN_WORK = without('conversation', 'text_seen', 'branch', 'worktree', 'usage', 'subtasks', 'briefed');

export function reopened(task: Task, facts: Facts): Task {
  const { header } = task;
  const isCopy = header.take !== undefined && isId(header.id ?? '') && header.id !== task.id;
  if (isCopy) return withKeys(task, { ...RESULT, ...ROUNDS, ...PLACE_IN_TREE, ...OWN_WORK, id: task.id });
  if (!header.outcome) return task;
  const briefed = header.briefed?.filter((id) => header.subtasks?.includes(id));
  return withKeys(task, {
    ...RESULT,
    // It waits for its dependencies again, and gets their reports as they then stand.
    briefed: briefed?.length ? briefed : undefined,
    ...(openSubtasksOf(task).length === 0 && ROUNDS),
    // Its parent will not look at it again, so the new result goes up by itself.
    ...(header.parent && !isAwaited(task, facts) && PLACE_IN_TREE),
  });
}

/** Holds an old file that came back. With a new name it is a task apart, so what becomes of it touches no other. */
export function heldOnReturn(task: Task, newName: string | undefined): Task {
  const { header, id } = task;
  const afresh: Header = { ...RESULT, ...NOT_SUSPENDED, ...without('started_at', 'last_error', 'waiting_for') };
  const held_because = newName
    ? `it is a second file of ${id}, perhaps brought back by git, a backup or a sync tool`
    : 'it has ended once already, and its old file was brought back, perhaps by git, a backup or a sync tool';
  const held = withKeys(task, { ...afresh, held_because, status: 'waiting' }, 'waiting');
  if (!newName) return held;
  const renamed = taskOf(held.document, { ...held, name: newName }, held.header, held.data);
  return withKeys(renamed, {
    ...ROUNDS,
    ...PLACE_IN_TREE,
    ...OWN_WORK,
    // A branch that no run has worked on is the one that a person asked for.
    ...(!header.worktree && { branch: header.branch }),
    // The manager has had the original's result, and need not be run for this one's.
    ...(header.parent && { from: undefined }),
    ...(isId(header.id ?? '') && { id: renamed.id }),
  });
}

function isAwaited({ id, header }: Task, facts: Facts): boolean {
  return facts
    .sightings(header.parent ?? '')
    .some(({ task }) => !task || (!task.outcome && openSubtasksOf(task).includes(id)));
}
