// Does something once, however many processes try and wherever they crash.
import path from 'node:path';
import { tolerating } from '../sys/errors.js';
import { digest } from '../sys/random.js';
import { exists } from '../sys/read.js';
import { makeDurableDirectory, makeSubdirectory, move, removeTree, syncDirectory, writeSynced } from '../sys/write.js';
import { DeskLost } from './desk.js';
import type { Layout } from './layout.js';
import type { Queue } from './queue.js';

export const onceKeysOf = (layout: Layout): string => path.join(layout.state, 'once');

/** Any text can be a key; this is its name on disk. */
export function fileNameOfKey(key: string): string {
  return `${key.replaceAll(/[^\w.-]+/g, '_').slice(0, 80)}-${digest(key, 12)}`;
}

/**
 * Claims `key` with the given files as its payload, unless it is claimed already. Gives the key's directory,
 * from which the caller renames the payload out. Whoever repeats the call finishes that for a caller who crashed.
 */
export async function claimOnce(queue: Queue, key: string, payload: () => Record<string, string>): Promise<string> {
  const keys = onceKeysOf(queue.layout);
  const directory = path.join(keys, fileNameOfKey(key));
  if (exists(directory)) return directory;
  const prepared = (await queue.desk()).newDraftPath();
  makeSubdirectory(prepared);
  // The marker keeps the directory from being empty: a rename would replace an empty one.
  const files = Object.entries({ ...payload(), key });
  await Promise.all(files.map(([name, content]) => writeSynced(path.join(prepared, name), content)));
  await Promise.all([syncDirectory(prepared), makeDurableDirectory(keys)]);
  const won = tolerating(['ENOTEMPTY', 'EEXIST'], () => move(prepared, directory));
  if (won === false) throw new DeskLost();
  removeTree(prepared);
  await syncDirectory(keys);
  return directory;
}
