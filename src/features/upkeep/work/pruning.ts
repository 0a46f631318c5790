// What the steps of pruning work/ share.

import fs from 'node:fs';
import path from 'node:path';
import type { Workplace } from '../../../engine/workplace.js';
import type { Lease } from '../../../queue/lease.js';
import { acquireLease } from '../../../queue/lease.js';
import { underWork } from '../../../run/place.js';
import { yieldToEventLoop } from '../../../sys/clock.js';
import { NOT_ALLOWED, tolerating } from '../../../sys/errors.js';
import { randomToken } from '../../../sys/random.js';
import { list, stat } from '../../../sys/read.js';
import { removeScratch } from '../../../sys/scratch.js';
import { move } from '../../../sys/write.js';
import type { Keep } from '../settings.js';

export type Pruning = {
  workplace: Workplace;
  keep: Keep;
  /** The trusted time, from which ages count. */
  now: number;
  signal: AbortSignal;
  onError(error: unknown): void;
};

/** Adds up what `prune` gives. An item that fails is reported, and does not keep the rest from being pruned. */
export async function pruneEach<T>(
  { signal, onError }: Pruning,
  items: T[],
  prune: (item: T) => Promise<number | boolean>,
): Promise<number> {
  let pruned = 0;
  for (const item of items) {
    await yieldToEventLoop();
    if (signal.aborted) break;
    pruned += Number(await prune(item).catch((error: unknown) => onError(error) ?? 0));
  }
  return pruned;
}

/** Pruning waits for nobody: undefined if the lease is taken. */
export async function ifFree<T>(
  { workplace }: Pruning,
  name: string,
  work: (lease: Lease) => Promise<T>,
): Promise<T | undefined> {
  const lease = await acquireLease(workplace.queue, name);
  return lease && work(lease).finally(lease.release);
}

export const trashOf = (root: string): string => path.join(root, 'work', '_trash');

/** By one rename, so that nobody finds half of it. `emptyTrash` deletes it. */
export function moveToTrash({ workplace }: Pruning, file: string): boolean {
  return move(file, path.join(underWork(workplace.office, '_trash'), randomToken()));
}

/** Down to each package of a node_modules. */
const LEVELS_IN_STEPS = 4;

export async function emptyTrash(pruning: Pruning): Promise<void> {
  const removeInSteps = async (file: string, levels: number): Promise<boolean> => {
    const isFolder = levels > 0 && fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory();
    // What a read-only folder holds goes with that folder, below.
    const inside = { ...pruning, onError: () => {} };
    if (isFolder)
      await pruneEach(inside, tolerating(NOT_ALLOWED, () => pathsIn(file)) ?? [], (part) =>
        removeInSteps(part, levels - 1),
      );
    if (!pruning.signal.aborted) removeScratch(file);
    return true;
  };
  await pruneEach(pruning, pathsIn(trashOf(pruning.workplace.layout.root)), (file) =>
    removeInSteps(file, LEVELS_IN_STEPS),
  );
}

export function pathsIn(directory: string): string[] {
  return list(directory).map((name) => path.join(directory, name));
}

export function foldersIn(directory: string): string[] {
  return pathsIn(directory).filter((file) => stat(file)?.isDirectory());
}

export function isOlder({ now }: Pruning, file: string, age: number): boolean {
  return now - (stat(file)?.mtimeMs ?? now) > age;
}
