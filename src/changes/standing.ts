// Where a change stands. It is worked out from its record and its requests, and calls no git.

import { locateRef, taskWithRef } from '../engine/find.js';
import type { Workplace } from '../engine/workplace.js';
import type { Repo } from '../office/repos.js';
import type { Locator } from '../queue/locate.js';
import { locator } from '../queue/locate.js';
import { stat } from '../sys/read.js';
import { isPlainId } from '../task/name.js';
import type { TaskRef } from '../task/ref.js';
import { parseRef } from '../task/ref.js';
import type { Task } from '../task/task.js';
import type { Change } from './record.js';
import { openChanges } from './record.js';

/**
 * `kept`: it would be ready, but is on a branch that the owner named, or under `land: never`; or version 0.1.0 made it.
 * `failed`, `cancelled`: its request ended so. `incomplete`: none of its subtasks' work has reached its branch.
 */
export type ChangeState =
  | 'working'
  | 'unverified'
  | 'ready'
  | 'merging'
  | 'blocked'
  | 'merged'
  | 'discarded'
  | 'kept'
  | 'rejected'
  | 'red'
  | 'failed'
  | 'cancelled'
  | 'incomplete';

/** `request` is missing if its file is. `rejection` is the review that stands against it, and `unfinished` a task that it waits for. */
export type Standing = { change: Change; state: ChangeState; request?: Task; rejection?: Task; unfinished?: Task };

export async function standingOf(
  workplace: Workplace,
  change: Change,
  locate: Locator = locator(workplace.queue),
): Promise<Standing> {
  const found = await Promise.all(change.requests.map((ref) => taskAt(workplace, locate, parseRef(ref))));
  const requests = found.filter((task) => task !== undefined);
  const request = found[change.requests.indexOf(change.request)];
  const standing = (state: ChangeState, more?: Partial<Standing>): Standing => ({ change, state, request, ...more });

  if (change.closed) return standing(change.closed.as);
  const unfinished = requests.find(({ outcome }) => !outcome);
  if (change.sendBack || unfinished) return standing('working', { unfinished });
  if (change.decision) return standing(change.obstacle ? 'blocked' : 'merging');
  // A follow-up may finish what the request left undone, and need no commit for that.
  const later = request ? requests.slice(requests.indexOf(request)) : [];
  if (!later.some(({ outcome, assignee }) => outcome === 'succeeded' && assignee === request?.assignee))
    return standing(request?.outcome === 'failed' || request?.outcome === 'rejected' ? request.outcome : 'cancelled');
  if (change.hasHandwork) return standing('unverified');
  if (!change.tip) return standing('incomplete');

  const trees = await Promise.all(requests.map((task) => treeUnder(workplace, task, locate, true)));
  const concerned = trees
    .flat()
    .filter((task) => [undefined, ...change.repos].includes(workplace.office.repoNameOf(task)));
  const retried = concerned.find(({ outcome }) => !outcome);
  if (retried) return standing('working', { unfinished: retried });
  const rejection = standingRejection(concerned);
  if (rejection) return standing('rejected', { rejection });
  if (change.isEarlier) return standing('kept');
  const repos = change.repos.flatMap((name) => workplace.office.reposFile.read().value?.get(name) ?? []);
  if (!repos.every((repo) => hasPassed(change, repo, change.tip)))
    return standing(change.failed?.commit === change.tip ? 'red' : 'unverified');
  return standing(
    change.isNamed || repos.length === 0 || repos.some(({ land }) => land === 'never') ? 'kept' : 'ready',
  );
}

export async function standingsOf(
  workplace: Workplace,
  changes: Change[] = openChanges(workplace.layout),
): Promise<Standing[]> {
  const [locate, standings]: [Locator, Standing[]] = [locator(workplace.queue), []];
  for (const change of changes) standings.push(await standingOf(workplace, change, locate));
  return standings;
}

/** Another machine of the office may be the one that has it. */
export function hasRepository({ office }: Workplace, { repos }: Change): boolean {
  const repo = office.reposFile.read().value?.get(repos[0] ?? '');
  return !!repo && stat(repo.path) !== undefined;
}

export function hasPassed({ passes }: Change, repo: Repo, commit: string | undefined): boolean {
  const passed = passes[commit ?? '']?.[repo.name];
  return passed !== undefined && repo.verify.every((command) => passed.includes(command));
}

async function taskAt(workplace: Workplace, locate: Locator, ref: TaskRef): Promise<Task | undefined> {
  const { found, still } = locateRef(locate, ref);
  const entry = still ? found : await taskWithRef(workplace, ref);
  // On its way to the archive, a finished task passes through doing/.
  const isPassing =
    entry?.task &&
    entry.claim?.from === 'done' &&
    entry.task.header.status !== 'inbox' &&
    entry.task.header.status !== 'waiting';
  return isPassing ? { ...entry.task, outcome: entry.task.header.outcome ?? 'succeeded' } : entry?.task;
}

/** `withRetried` adds those that were retried after it had done with them, and so have lost their `parent`. */
export async function subtasksOf(
  workplace: Workplace,
  task: Task,
  locate: Locator = locator(workplace.queue),
  withRetried: boolean = false,
): Promise<Task[]> {
  const found = await Promise.all((task.header.subtasks ?? []).map((id) => taskAt(workplace, locate, { id })));
  // One that was handed out by hand, and passed up, has no root: it is a request of its own.
  const isBelow = ({ id, header }: Task): boolean =>
    header.parent ? header.parent === task.id && header.root !== undefined : withRetried && !isPlainId(id);
  return found.filter((other): other is Task => other !== undefined && isBelow(other));
}

/** The task and all below it. */
export async function treeUnder(
  workplace: Workplace,
  task: Task,
  locate: Locator = locator(workplace.queue),
  withRetried: boolean = false,
): Promise<Task[]> {
  const tree = new Map([[task.id, task]]);
  for (const member of tree.values())
    for (const subtask of await subtasksOf(workplace, member, locate, withRetried)) tree.set(subtask.id, subtask);
  return [...tree.values()];
}

/** A review's no stands until the same role says yes to a later request for review. */
function standingRejection(concerned: Task[]): Task | undefined {
  const overrules = (later: Task, rejected: Task): boolean => {
    const [{ parent, siblings_before: before, after }, earlier] = [later.header, rejected.header];
    // Reviews that were handed out side by side each have their own say.
    const isAlongside =
      before !== undefined &&
      before === earlier.siblings_before &&
      parent === earlier.parent &&
      `${after}` === `${earlier.after}`;
    return (
      later.outcome === 'succeeded' && later.assignee === rejected.assignee && later.id > rejected.id && !isAlongside
    );
  };
  // A person who turns down a held task has seen no code.
  const reviews = concerned.filter(
    ({ outcome, header }) => outcome === 'rejected' && (header.started_at || header.approval !== 'required'),
  );
  return reviews.find((rejected) => !concerned.some((later) => overrules(later, rejected)));
}
