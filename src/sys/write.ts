// Every write goes through here. Only the syncs are asynchronous: the other calls take microseconds.
import fs from 'node:fs';
import path from 'node:path';
import { GONE, hasCode, tolerating } from './errors.js';
import { isStaleHandle } from './network/caches.js';
import { rename } from './network/rename.js';
import { randomToken } from './random.js';
import { exists, stat, unlessGone } from './read.js';

const IS_ROOT = process.geteuid?.() === 0;

/** What root makes in another user's folder becomes that user's, so that one `sudo` does not lock them out. */
function handOver(made: string): void {
  if (!IS_ROOT) return;
  try {
    const { uid, gid } = fs.statSync(path.dirname(made));
    if (uid !== 0) fs.lchownSync(made, uid, gid);
  } catch {
    // Not every filesystem has owners, or lets root change them.
  }
}

const guards = new Set<{ root: string; needed: string }>();

/** Until the result is called, no directory is made at or under `root` while `needed` is missing. */
export function neverRecreate(root: string, needed: string): () => void {
  const guard = { root, needed };
  guards.add(guard);
  return () => void guards.delete(guard);
}

/** Throws ENOENT if `neverRecreate` forbids making the directory. */
function refuseToRecreate(directory: string): void {
  for (const { root, needed } of guards) if (`${directory}/`.startsWith(`${root}/`)) fs.statSync(needed);
}

/** Creates a directory and its missing parents. For directories that need not survive a power cut. */
export function makeDirectory(directory: string): void {
  refuseToRecreate(directory);
  const first = fs.mkdirSync(directory, { recursive: true });
  if (first !== undefined) handOverFrom(path.resolve(first), path.resolve(directory));
}

function handOverFrom(first: string, directory: string): void {
  if (directory.length > first.length) handOverFrom(first, path.dirname(directory));
  handOver(directory);
}

/** Fails if the parent is gone, where `makeDirectory` would bring it back. */
export function makeSubdirectory(directory: string): void {
  fs.mkdirSync(directory);
  handOver(directory);
}

function open(file: string, flags: string | number, mode?: number): number {
  const fd = fs.openSync(file, flags, mode);
  handOver(file);
  return fd;
}

export async function makeDurableDirectory(directory: string): Promise<void> {
  if (stat(directory)) return;
  refuseToRecreate(directory);
  const parent = path.dirname(directory);
  await makeDurableDirectory(parent);
  tolerating(['EEXIST'], () => makeSubdirectory(directory));
  await syncDirectory(parent);
}

/** Writes a new file and syncs its content. Its name is durable only once its directory is synced. */
export async function writeSynced(file: string, content: string | Uint8Array, mode?: number): Promise<void> {
  const fd = open(file, 'wx', mode);
  try {
    fs.writeFileSync(fd, content);
    if (mode !== undefined) fs.fchmodSync(fd, mode);
    // An mtime behind the ctime tells readers that the file is complete, within one clock tick too.
    const justBefore = (Date.now() - 50) / 1000;
    fs.futimesSync(fd, justBefore, justBefore);
    await sync(fd);
  } catch (error) {
    remove(file);
    throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/** Creates or replaces a file, whole and durably. The draft is a dot file beside it, which readers skip. */
export async function writeDurably(file: string, content: string | Uint8Array, mode?: number): Promise<void> {
  const directory = path.dirname(file);
  await makeDurableDirectory(directory);
  const draft = path.join(directory, `.${randomToken()}.tmp`);
  await writeSynced(draft, content, mode);
  rename(draft, file);
  await syncDirectory(directory);
}

/** For hints and scratch files, which a crash may lose or cut short. */
export function writeVolatile(file: string, content: string, mode?: number): void {
  try {
    fs.writeFileSync(file, bytesOf(content), { mode });
  } catch (error) {
    // Another user's file, or a folder, is in the way. Whoever may write the directory may replace it.
    if (!hasCode(error, 'EACCES', 'EISDIR') || !exists(file)) throw error;
    if (hasCode(error, 'EISDIR')) fs.rmdirSync(file);
    else remove(file);
    fs.writeFileSync(file, bytesOf(content), { mode });
  }
  handOver(file);
}

/** Given a path and text, Node aborts the process if `close` fails, which is how NFS reports a full disk. */
function bytesOf(content: string): Buffer {
  return Buffer.from(content);
}

/** Like `writeVolatile`, but a reader sees the old text or the new. */
export function replaceVolatile(file: string, content: string, mode?: number): void {
  const draft = `${file}.${randomToken()}`;
  try {
    writeVolatile(draft, content, mode);
    rename(draft, file);
  } catch (error) {
    remove(draft);
    throw error;
  }
}

/** Opens a file for appending, creating its directory. Not synced. */
export function openAppender(file: string): { append(content: string | Uint8Array): void; close(): void } {
  makeDirectory(path.dirname(file));
  const fd = open(file, 'a');
  return { append: (content) => fs.writeFileSync(fd, content), close: () => fs.closeSync(fd) };
}

/** Appends to a file that has one writer, creating its directory. Not synced. */
export function append(file: string, content: string): void {
  try {
    fs.appendFileSync(file, bytesOf(content));
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
    makeDirectory(path.dirname(file));
    fs.appendFileSync(file, bytesOf(content));
  }
  handOver(file);
}

/** Appends to a file that a person may be editing, and syncs it. */
export async function appendDurably(file: string, content: string): Promise<void> {
  const fd = open(file, 'a');
  try {
    fs.writeFileSync(fd, content);
    await sync(fd);
  } finally {
    fs.closeSync(fd);
  }
  await syncDirectory(path.dirname(file));
}

/** Renames, replacing the target. False when the source or the target's directory is gone. */
export function move(source: string, target: string): boolean {
  try {
    rename(source, target);
    return true;
  } catch (error) {
    if (hasCode(error, ...GONE) || (isStaleHandle(error) && !exists(source))) return false;
    throw error;
  }
}

/** Renames unless the target exists. Node has no atomic form of this, so a window of microseconds remains. */
export function moveIfFree(source: string, target: string): 'moved' | 'occupied' | 'gone' {
  if (exists(target)) return 'occupied';
  return move(source, target) ? 'moved' : 'gone';
}

export function remove(file: string): void {
  unlessGone(file, () => fs.unlinkSync(file));
}

/** Deletes a directory until it is gone, even while another process still writes into it. */
export function removeTree(directory: string): void {
  while (exists(directory)) {
    tolerating([...GONE, 'ENOTEMPTY', 'EEXIST'], () => fs.rmSync(directory, { recursive: true, force: true }));
  }
}

export function removeIfEmpty(directory: string): void {
  tolerating([...GONE, 'ENOTEMPTY', 'EEXIST'], () => fs.rmdirSync(directory));
}

export function sync(fd: number): Promise<void> {
  return new Promise((resolve, reject) => fs.fsync(fd, (error) => (error ? reject(error) : resolve())));
}

/** Makes earlier renames in a directory durable. */
export async function syncDirectory(directory: string): Promise<void> {
  const fd = fs.openSync(directory, 'r');
  await sync(fd).finally(() => fs.closeSync(fd));
}
