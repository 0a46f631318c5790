// The last rename of every move: into a state's directory, never onto another task.
import path from 'node:path';
import { sleep } from '../sys/clock.js';
import { cutToBytes } from '../sys/text.js';
import { makeDurableDirectory, moveIfFree, syncDirectory } from '../sys/write.js';
import { dayOf, MAX_NAME_BYTES } from '../task/name.js';
import { type State, type Task, textOf } from '../task/task.js';
import { DeskLost } from './desk.js';
import type { Layout } from './layout.js';
import { locator, rememberName } from './locate.js';
import type { Queue } from './queue.js';

/** On a busy office doing/ may never stand still. */
const MAX_LOOKS = 20;
const LOOK_AGAIN_MS = 15;

/** Makes a new task visible, whole and durable. Gives the path that it arrived at, which it may already have left. */
export async function publish(queue: Queue, task: Task): Promise<string> {
  const draft = await (await queue.desk()).draft(textOf(task));
  const file = (await place(queue.layout, draft, task.state, task.name)) ?? (await arrivedUnseen(queue, task));
  if (!file) throw new DeskLost();
  rememberName(queue, task.id, task.name);
  return file;
}

/** If NFS loses a rename's reply and a daemon takes the task at once, only the id shows that the rename happened. */
async function arrivedUnseen(queue: Queue, { id, state, name }: Task): Promise<string | undefined> {
  for (let look = 0; look < MAX_LOOKS; look++) {
    const { found, still } = locator(queue)(id);
    if (found.length > 0) {
      await syncDirectory(queue.layout[state]);
      return `${queue.layout[state]}/${name}.md`;
    }
    if (still) break;
    await sleep(LOOK_AGAIN_MS);
  }
  return undefined;
}

/** Gives the file's new path once the move is durable, or undefined if `source` has gone. */
export async function place(layout: Layout, source: string, state: State, name: string): Promise<string | undefined> {
  const directory = state === 'archive' ? path.join(layout.archive, dayOf(name)) : layout[state];
  await makeDurableDirectory(directory);
  const file = moveUnderFreeName(source, directory, name);
  if (file) await syncDirectory(directory);
  return file;
}

/** If the name is occupied the slug gets a number; the id, which others may refer to, stays. */
export function moveUnderFreeName(source: string, directory: string, name: string): string | undefined {
  for (let count = 1; ; count++) {
    const ending = count === 1 ? '.md' : `-${count}.md`;
    const target = `${directory}/${cutToBytes(name, MAX_NAME_BYTES - ending.length)}${ending}`;
    const result = moveIfFree(source, target);
    if (result !== 'occupied') return result === 'moved' ? target : undefined;
  }
}
