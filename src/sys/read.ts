// Other processes move files all the time, so "not there" is an answer here, not an error.
import fs from 'node:fs';
import path from 'node:path';
import { cachesMayLie, isDecisive, revalidate } from './caches.js';
import { hasCode, tolerating } from './errors.js';

/** A link that leads round in a circle leads nowhere, like one that dangles. */
export const GONE: string[] = ['ENOENT', 'ENOTDIR', 'ELOOP'];

/** A stale handle counts as gone only if the server no longer lists the name. Otherwise the call is made once more. */
export function unlessGone<T>(file: string, call: () => T): T | undefined {
  try {
    return tolerating(GONE, call);
  } catch (error) {
    if (!hasCode(error, 'ESTALE')) throw error;
    return isListed(file) ? tolerating(GONE, call) : undefined;
  }
}

export function list(directory: string): string[] {
  return unlessGone(directory, () => fs.readdirSync(directory)) ?? [];
}

export function stat(file: string): fs.Stats | undefined {
  if (isDecisive(file)) {
    if (!isListed(file)) return undefined;
    revalidate(file);
  }
  return unlessGone(file, () => fs.statSync(file, { throwIfNoEntry: false }));
}

/** True for anything that a rename would replace, a dangling link included. */
export function exists(file: string): boolean {
  if (cachesMayLie()) revalidate(path.dirname(file));
  const found = unlessGone(file, () => fs.lstatSync(file, { throwIfNoEntry: false })) !== undefined;
  return found && (!cachesMayLie() || isListed(file));
}

/** A listing comes from the server, where a look-up may not. */
function isListed(file: string): boolean {
  const [directory, name] = [path.dirname(file), path.basename(file).normalize()];
  const look = (): boolean => list(directory).some((listed) => listed.normalize() === name);
  // One listing can miss a file that is being replaced.
  return look() || look();
}

export function readBytes(file: string): Buffer | undefined {
  return unlessGone(file, () => fs.readFileSync(file));
}

/**
 * A name that the file server lists but cannot open. If a listing overlaps a rename that replaces a file, GlusterFS may
 * tie the name to the old file again, through every later rename. The new file is whole on its disk.
 */
export function isGhost(file: string): boolean {
  const isUnreadable = (): boolean => tolerating(['ESTALE'], () => readBytes(file)) === undefined;
  // The listing also renews this host's cache, which may have been all that was wrong.
  return cachesMayLie() && isUnreadable() && isListed(file) && isUnreadable() && isListed(file);
}

/** By way of bytes: Node's own reading of text aborts the process if `close` fails, as it can on a network mount. */
export function readText(file: string): string | undefined {
  // A folder that has the file's name is no such file.
  return tolerating(['EISDIR'], () => readBytes(file))?.toString();
}

/** Undefined for a damaged file too. Its shape is not checked: `readRecord` does that. */
export function readJson<T>(file: string): T | undefined {
  const text = readText(file);
  try {
    return text ? ((JSON.parse(text) as T) ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

/** Changes when a file's content does, and survives a rename. */
export function versionOf(stats: fs.Stats): string {
  return `${stats.ino}:${stats.size}:${stats.mtimeMs}`;
}

/** Also changes with an edit that keeps the size and sets the time back, and with a rename. */
export function exactVersionOf(stats: fs.Stats): string {
  return `${versionOf(stats)}:${stats.ctimeMs}`;
}

/** Up to `length` bytes from `start`; none if the file has gone. */
export function readRange(file: string, start: number, length: number): Buffer {
  const fd = unlessGone(file, () => fs.openSync(file, 'r'));
  if (fd === undefined) return Buffer.alloc(0);
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, length, start));
  } finally {
    fs.closeSync(fd);
  }
}
