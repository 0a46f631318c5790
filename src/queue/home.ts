// A desk is copied and moved along with its office, so it records where it was opened.
import fs from 'node:fs';
import { cachesMayLie } from '../sys/caches.js';

/** `inode` is the desk's device and inode, which a move keeps and a copy does not. */
export type Home = { inode: string; path: string };

export type Whereabouts = 'at home' | 'moved' | 'copied';

/** Two lines, which follow the identity. */
export function formatHome(directory: string): string {
  return `${inodeOf(directory)}\n${directory}\n`;
}

/** Undefined for a desk that does not say, such as one of an earlier version. */
export function parseHome(identityFile: string | undefined): Home | undefined {
  const [, inode, path] = /^[^\n]*\n(\d+:\d+)\n(.+)\n$/s.exec(identityFile ?? '') ?? [];
  return inode && path ? { inode, path } : undefined;
}

/** For a desk of this machine. It is at home if the path that its process uses leads to `directory`. */
export function whereaboutsOf(directory: string, home: Home, pid: number): Whereabouts {
  if (home.path === directory) return 'at home';
  const here = inodeOf(directory);
  // Two mounts of one network filesystem differ in their device.
  const plain = (inode: string | undefined): string | undefined => (cachesMayLie() ? inode?.split(':')[1] : inode);
  const isHere = (inode: string | undefined): boolean => inode !== undefined && plain(inode) === plain(here);
  // The process may see other mounts than this one does.
  if ([home.path, `/proc/${pid}/root${home.path}`].map(inodeOf).some(isHere)) return 'at home';
  return isHere(home.inode) ? 'moved' : 'copied';
}

function inodeOf(directory: string): string | undefined {
  try {
    const { dev, ino } = fs.statSync(directory, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    // What cannot be reached is not this office.
    return undefined;
  }
}
