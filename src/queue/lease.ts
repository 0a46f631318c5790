// A job that one process does at a time. The lease is a directory that holds a token named after the desk that has it.
// It is taken by renaming a prepared directory, which replaces an empty one and no other, and is deleted afterwards.

import path from 'node:path';
import { SECOND, sleep } from '../sys/clock.js';
import { GONE, hasCode, NOT_ALLOWED, Refusal, tolerating } from '../sys/errors.js';
import { isStaleHandle } from '../sys/network/caches.js';
import { exists, list } from '../sys/read.js';
import {
  makeDurableDirectory,
  makeSubdirectory,
  move,
  remove,
  removeIfEmpty,
  removeTree,
  writeVolatile,
} from '../sys/write.js';
import { DeskLost } from './desk.js';
import { seemsAlive } from './desks.js';
import type { Layout } from './layout.js';
import { fileNameOfKey, onceKeysOf } from './once.js';
import type { Queue } from './queue.js';

export type Lease = { isHeld(): boolean; release(): void };

const PREFIX = 'lease.';
const TOKEN = 'token@';

export const isLease = (name: string): boolean => name.startsWith(PREFIX);

/** Undefined while another desk has it, or another caller in this process. A dead desk's is free once it is recovered. */
export async function acquireLease(queue: Queue, name: string): Promise<Lease | undefined> {
  const { layout } = queue;
  const desk = await queue.desk();
  await makeDurableDirectory(onceKeysOf(layout));
  const directory = path.join(onceKeysOf(layout), fileNameOfKey(PREFIX + name));
  if (!emptyUnlessHeld(layout, directory)) return undefined;
  const [prepared, token] = [desk.newDraftPath(), TOKEN + desk.name];
  const ours = path.join(directory, token);
  try {
    makeSubdirectory(prepared);
    writeVolatile(path.join(prepared, token), '');
    if (!move(prepared, directory)) throw new DeskLost();
  } catch (error) {
    removeTree(prepared);
    if (hasCode(error, 'ENOTEMPTY', 'EEXIST')) return undefined;
    // The rename may have landed all the same.
    giveBack(ours);
    if (isStaleHandle(error)) return undefined;
    throw hasCode(error, ...GONE) ? new DeskLost() : error;
  }
  let isReleased = false;
  return {
    isHeld: () => !isReleased && desk.isOpen && exists(ours),
    release() {
      // By a second call, the token may be another caller's in this process.
      if (!isReleased) giveBack(ours);
      isReleased = true;
    },
  };
}

function isLiveToken(layout: Layout, name: string): boolean {
  return name.startsWith(TOKEN) && exists(path.join(layout.desks, name.slice(TOKEN.length), 'tmp'));
}

/** Whether a process that seems to be alive has it. Only a hint: it may be taken or given back at any moment. */
export function isLeased(layout: Layout, name: string): boolean {
  const tokens = list(path.join(onceKeysOf(layout), fileNameOfKey(PREFIX + name)));
  return tokens.some((token) => isLiveToken(layout, token) && seemsAlive(layout, token.slice(TOKEN.length)));
}

/** Safe to race: a desk's name is never used twice, so a token that is dead stays dead. */
function emptyUnlessHeld(layout: Layout, directory: string): boolean {
  const names = list(directory);
  if (names.some((name) => isLiveToken(layout, name))) return false;
  for (const name of names) removeTree(path.join(directory, name));
  return true;
}

/** A token that stayed with a living desk would keep everyone waiting for ever, so a failure is tried again. */
function giveBack(token: string): void {
  try {
    remove(token);
  } catch {
    return void setTimeout(() => giveBack(token), SECOND).unref();
  }
  try {
    removeIfEmpty(path.dirname(token));
  } catch {
    // An empty one is free, and pruning deletes it.
  }
}

/** Deletes the lease unless it is held: a crash leaves one behind, and older offices have many. */
export function clearLease(layout: Layout, name: string): void {
  const directory = path.join(onceKeysOf(layout), name);
  tolerating(NOT_ALLOWED, () => emptyUnlessHeld(layout, directory) && removeIfEmpty(directory));
}

const LONGEST_PAUSE_MS = 100;

/** Undefined if `signal` aborts first. `meanwhile` is called after each miss, say to recover a holder that has died. */
export async function waitForLease(
  queue: Queue,
  name: string,
  signal: AbortSignal | undefined,
  meanwhile?: (waitedMs: number) => unknown,
): Promise<Lease | undefined> {
  const began = performance.now();
  for (let pause = 2; !signal?.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const lease = await acquireLease(queue, name);
    if (lease) return lease;
    await meanwhile?.(performance.now() - began);
    await sleep(pause, signal);
  }
  return undefined;
}

const PATIENCE_MS = 10 * SECOND;

/** For brief work. */
export async function withLease<T>(queue: Queue, name: string, work: () => Promise<T>): Promise<T> {
  const lease = await waitForLease(queue, name, AbortSignal.timeout(PATIENCE_MS));
  if (!lease) throw new Refusal(`Another process is busy with ${name}. Try again.`);
  return work().finally(lease.release);
}
