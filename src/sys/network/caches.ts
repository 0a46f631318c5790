// A network filesystem answers from each host's own cache: for a second on GlusterFS, for up to a minute on NFS.
// Once a process knows that it is on one, the answers that decide something are checked with the server.
import fs from 'node:fs';
import path from 'node:path';
import { GONE, hasCode, tolerating } from '../errors.js';

const decisiveDirectories = new Set<string>();

/** From now on `exists` is exact everywhere, and `stat` for `decisive` and the files in it. */
export function distrustCaches(decisive: string): void {
  decisiveDirectories.add(decisive);
}

export function cachesMayLie(): boolean {
  return decisiveDirectories.size > 0;
}

export function isDecisive(file: string): boolean {
  return cachesMayLie() && (decisiveDirectories.has(file) || decisiveDirectories.has(path.dirname(file)));
}

/**
 * Opening makes NFS ask the server for the attributes, and drop what it knew of a changed directory's entries.
 * GlusterFS renews a file's attributes and text on a sync, and a directory's attributes on a listing.
 */
export function revalidate(file: string): void {
  try {
    const fd = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    try {
      if (fs.fstatSync(fd).isFile()) fs.fsyncSync(fd);
    } finally {
      fs.closeSync(fd);
    }
  } catch {
    // The call that follows meets the same error, if it matters.
  }
}

/** The server no longer knows a file that this host had looked up. */
export const isStaleHandle = (error: unknown): boolean => hasCode(error, 'ESTALE');

/** Undefined if the file has gone. After a stale handle, the call is made once more if the server still lists the name. */
export function unlessGone<T>(file: string, call: () => T): T | undefined {
  try {
    return tolerating(GONE, call);
  } catch (error) {
    if (!isStaleHandle(error)) throw error;
    return isListed(file) ? tolerating(GONE, call) : undefined;
  }
}

/** A listing comes from the server, where a look-up may not. */
export function isListed(file: string): boolean {
  const [directory, name] = [path.dirname(file), path.basename(file).normalize()];
  const look = (): boolean =>
    !!unlessGone(directory, () => fs.readdirSync(directory))?.some((listed) => listed.normalize() === name);
  // One listing can miss a file that is being replaced.
  return look() || look();
}

/** Calls `stat`, having first renewed the cache if the file is a decisive one. */
export function freshStats(file: string, stat: () => fs.Stats | undefined): fs.Stats | undefined {
  if (isDecisive(file)) {
    if (!isListed(file)) return undefined;
    revalidate(file);
  }
  return stat();
}

/** Whether `lookUp` finds the file, and not only in the cache. */
export function isReallyFound(file: string, lookUp: () => fs.Stats | undefined): boolean {
  if (!cachesMayLie()) return lookUp() !== undefined;
  revalidate(path.dirname(file));
  return lookUp() !== undefined && isListed(file);
}

/** Compares two `<device>:<inode>`. Two mounts of one network filesystem differ in their device. */
export function isSameInode(one: string, other: string | undefined): boolean {
  return cachesMayLie() ? one.split(':')[1] === other?.split(':')[1] : one === other;
}
