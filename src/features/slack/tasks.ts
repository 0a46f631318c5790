// The tasks behind a thread.

import { gatherFacts } from '../../engine/facts.js';
import { taskWithRef } from '../../engine/find.js';
import { refOfSummary, type TaskTree, treeOf } from '../../ops/base/views.js';
import type { GoodEntry } from '../../queue/entry.js';
import { needsPerson } from '../../task/problem.js';
import { parseRef } from '../../task/ref.js';
import type { Task } from '../../task/task.js';
import { overBudget } from '../../task/waits/person.js';
import { waitsOf } from '../../task/waits/table.js';
import type { Wait } from '../../task/waits/wait.js';
import type { Line } from './line.js';

/** Threads, buttons and notices all name a task by `formatRef`, since several may share a plain id. */
export async function taskNamed({ workplace }: Line, ref: string | undefined): Promise<GoodEntry | undefined> {
  return ref === undefined ? undefined : taskWithRef(workplace, parseRef(ref));
}

/** The members of a request's tree that have a question open. */
export async function askersIn(line: Line, request: GoodEntry): Promise<Task[]> {
  return (await unfinishedIn(line, request)).filter(({ header }) => header.asked !== undefined);
}

/** A budget is told of once, through one task, which may be in another request or have ended since. */
export async function parkedByBudget(line: Line, ref: string | undefined): Promise<Task | undefined> {
  const request = await taskNamed(line, ref);
  const members = request ? await unfinishedIn(line, request) : [];
  return members.find((task) => waitsForPerson(line, task).some(overBudget.matches));
}

async function unfinishedIn(line: Line, request: GoodEntry): Promise<Task[]> {
  const members = (tree: TaskTree): TaskTree[] => [tree, ...tree.subtasks.flatMap(members)];
  const unfinished = members(treeOf(line.workplace, request)).filter(({ outcome }) => !outcome);
  const entries = await Promise.all(unfinished.map((member) => taskNamed(line, refOfSummary(member))));
  return entries.flatMap((entry) => entry?.task ?? []);
}

/** A notice is raised just before its task is put down, so one that is on its way to waiting/ counts. */
export function waitsForPerson({ workplace }: Line, found: Task): Wait[] {
  if (found.state !== 'waiting' && !(found.state === 'doing' && found.header.status === 'waiting')) return [];
  const task: Task = { ...found, state: 'waiting' };
  return waitsOf(task, gatherFacts(workplace, task)).filter(needsPerson);
}
