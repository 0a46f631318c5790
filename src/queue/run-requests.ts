// What a run asks for is held under its take until its result is recorded, and goes with the run if it is not.
import path from 'node:path';
import { readJson, stat } from '../sys/read.js';
import { removeTree } from '../sys/write.js';
import { type Task, textOf } from '../task/task.js';
import { readDirectory, unlessFaulty } from './entry.js';
import type { Layout } from './layout.js';
import { rememberName } from './locate.js';
import { place } from './place.js';
import type { Queue } from './queue.js';
import { writeRecord } from './records.js';

/** Each has one value per run; a later call replaces it. */
type RunRequests = {
  question: string;
  verdict: { end: 'failed' | 'rejected'; cause: string };
  limitReached: string;
};

export const runRequestsOf = (layout: Layout): string => path.join(layout.state, 'runs');
const folderOf = (layout: Layout, take: string): string => path.join(runRequestsOf(layout), take);

/** Most runs ask for nothing. */
function hasRunRequests(layout: Layout, take: string): boolean {
  return stat(folderOf(layout, take)) !== undefined;
}

export function holdTask(queue: Queue, take: string, task: Task): Promise<void> {
  return writeRecord(queue, path.join(folderOf(queue.layout, take), `${task.name}.md`), textOf(task));
}

/** In the order they were made, each in the state that it will be released into. */
export function heldTasks(queue: Queue, take: string): Task[] {
  if (!hasRunRequests(queue.layout, take)) return [];
  return readDirectory(queue, 'inbox', folderOf(queue.layout, take))
    .flatMap((entry) => unlessFaulty(entry).task ?? [])
    .map((task): Task => ({ ...task, state: task.header.status === 'waiting' ? 'waiting' : 'inbox' }))
    .sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** Safe to repeat and to race: each task moves by one rename. Gives those that this call moved. */
export async function releaseTasks(queue: Queue, take: string, ids: string[]): Promise<Task[]> {
  const named = heldTasks(queue, take).filter(({ id }) => ids.includes(id));
  const moved = await Promise.all(
    named.map((task) => {
      rememberName(queue, task.id, task.name);
      return place(queue.layout, path.join(folderOf(queue.layout, take), `${task.name}.md`), task.state, task.name);
    }),
  );
  return named.filter((_task, index) => moved[index]);
}

export function saveRunRequest<Kind extends keyof RunRequests>(
  queue: Queue,
  take: string,
  kind: Kind,
  value: RunRequests[Kind],
): Promise<void> {
  return writeRecord(queue, path.join(folderOf(queue.layout, take), `${kind}.json`), JSON.stringify(value));
}

export function runRequestOf<Kind extends keyof RunRequests>(
  layout: Layout,
  take: string,
  kind: Kind,
): RunRequests[Kind] | undefined {
  return readJson(path.join(folderOf(layout, take), `${kind}.json`));
}

export function clearRunRequests(layout: Layout, take: string): void {
  removeTree(folderOf(layout, take));
}
