// A desk is the folder through which one process writes. Once its tmp/ is deleted, it is fenced off for good.

import fs from 'node:fs';
import path from 'node:path';
import { GONE, hasCode, Refusal, tolerating } from '../sys/errors.js';
import { isSameInode, isStaleHandle } from '../sys/network/caches.js';
import { formatIdentity, identityOf } from '../sys/processes/table.js';
import { digest, randomToken } from '../sys/random.js';
import { exists, stat } from '../sys/read.js';
import { makeDirectory, remove, removeTree, writeSynced, writeVolatile } from '../sys/write.js';
import type { Layout } from './layout.js';

export class DeskLost extends Refusal {
  constructor() {
    super('This process was taken for dead, and its tasks were given to others. Try again.');
  }
}

/** For the error of a call on a path inside a desk: whether another process has deleted the desk. */
export function showsDeskRemoved(error: unknown): boolean {
  return hasCode(error, ...GONE) || isStaleHandle(error);
}

export class Desk {
  readonly name: string = `${process.pid}-${randomToken()}`;
  readonly directory: string;
  readonly tmp: string;
  /** The takes that this process is still looking after. Any other file with this desk's name is a stray. */
  readonly takes = new Set<string>();
  /** On the monotonic clock. Past it, a watchdog may have killed the runs, so what they seem to give is no result. */
  lapsesAt: number = Infinity;
  private drafts = 0;

  constructor(layout: Layout) {
    this.directory = path.join(layout.desks, this.name);
    this.tmp = path.join(this.directory, 'tmp');
    makeDirectory(this.tmp);
    writeVolatile(
      path.join(this.directory, 'identity'),
      formatIdentity(identityOf(process.pid)) + formatHome(this.directory),
    );
  }

  /** May come from a cache. The fence does not depend on it. */
  get isOpen(): boolean {
    return !this.hasLapsed && stat(this.tmp) !== undefined;
  }

  get hasLapsed(): boolean {
    return performance.now() > this.lapsesAt;
  }

  /** A path in tmp/ that was never used. */
  newDraftPath(): string {
    return path.join(this.tmp, `draft-${this.drafts++}`);
  }

  /** Writes and syncs a file in tmp/, ready to be renamed into place. */
  async draft(content: string | Uint8Array, mode?: number): Promise<string> {
    if (this.hasLapsed) throw new DeskLost();
    const file = this.newDraftPath();
    await writeSynced(file, content, mode).catch((error: unknown) => {
      throw exists(this.tmp) ? error : new DeskLost();
    });
    return file;
  }

  /** Records a run's process group for recovery. Like a rewrite, it fails once the desk is fenced off. */
  recordProcess(take: string, pid: number): void {
    const written = tolerating(
      GONE,
      () => writeVolatile(this.pidFileOf(take), formatIdentity(identityOf(pid))) ?? true,
    );
    if (!written || this.hasLapsed) throw new DeskLost();
  }

  forgetProcess(take: string): void {
    remove(this.pidFileOf(take));
  }

  /** A job that is no task's run gives a name of its own, which may hold anything. */
  private pidFileOf(take: string): string {
    return path.join(this.tmp, `${/^[\w-]{1,100}$/.test(take) ? take : digest(take)}.pid`);
  }

  /** Tells `kick` and `status` which roles this process serves. The file's time says since when it has been awake. */
  announce(roles: string[]): void {
    tolerating(GONE, () =>
      writeVolatile(path.join(this.directory, 'roles'), roles.map((role) => `${role}\n`).join('')),
    );
  }

  /** Tells `status` that this process starts no more runs until it has restarted. */
  announceRestart(): void {
    tolerating(GONE, () => writeVolatile(path.join(this.directory, 'restarting'), ''));
  }

  close(): void {
    removeTree(this.tmp);
    removeTree(this.directory);
  }
}

// A desk is copied and moved along with its office, so it records where it was opened.

/** `inode` is the desk's device and inode, which a move keeps and a copy does not. */
export type Home = { inode: string; path: string };

export type Whereabouts = 'at home' | 'moved' | 'copied';

/** Two lines, which follow the identity. */
function formatHome(directory: string): string {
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
  const isHere = (inode: string | undefined): boolean => inode !== undefined && isSameInode(inode, here);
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
