// What file servers do to a file that a rename replaces. If a listing overlaps that rename, GlusterFS may tie the name
// to the old file again, through every later rename. The name is then listed but unreadable, or shows the old text.
import fs from 'node:fs';
import path from 'node:path';
import { GONE, hasCode, tolerating } from '../errors.js';
import { stat } from '../read.js';
import { cachesMayLie, isListed, isStaleHandle } from './caches.js';

export const LISTED_BUT_UNREADABLE =
  'The file server lists it but cannot open it. Restart the volume: on GlusterFS, "gluster volume stop", then "start".';

const MOST_READS = 6;

/** `unreadable` is a name that the server goes on listing and cannot open. The new file is whole on its disk. */
export function readFromServer(file: string): Buffer | 'gone' | 'unreadable' {
  for (let reads = 1, misses = 0; ; reads++) {
    try {
      return fs.readFileSync(file);
    } catch (error) {
      if (!isStaleHandle(error) && !hasCode(error, ...GONE)) throw error;
      if (!isStaleHandle(error) && !cachesMayLie()) return 'gone';
      // A listing also renews this host's cache, which may have been all that was wrong, so a read follows even a miss.
      const listed = isListed(file);
      if (!listed && ++misses > 1) return 'gone';
      if (!listed || reads < MOST_READS) continue;
      if (cachesMayLie()) return 'unreadable';
      throw error;
    }
  }
}

const NFS = 0x6969;

/** Not on NFS, which moves an open file aside before it replaces it, and so makes two steps of one. */
export function openBeforeReplacing(file: string): number | undefined {
  if (cachesMayLie() && fs.statfsSync(path.dirname(file)).type === NFS) return undefined;
  return tolerating([...GONE, 'ESTALE'], () => fs.openSync(file, 'r'));
}

/** A file server may forget a replaced file although it is open here. */
export function statOfReplaced(fd: number): fs.Stats | undefined {
  return tolerating([...GONE, 'ESTALE'], () => fs.fstatSync(fd));
}

const MOST_MENDINGS = 5;
/** A name that goes wrong later than this after our rewrite may hide a person's save. */
const OUR_DOING_FOR_MS = 2000;

/** Puts right a name that the server has tied to the old file just after this process rewrote it. */
export class NameMender {
  private rewrittenAt = -Infinity;

  /** `replacedInode` gives the old file's inode, as long as that file is open and no other can have it. */
  constructor(
    private readonly file: string,
    private readonly replacedInode: () => number | undefined,
  ) {}

  noteRewrite(): void {
    this.rewrittenAt = performance.now();
  }

  showsReplacedFile(): boolean {
    if (!cachesMayLie() || performance.now() - this.rewrittenAt > OUR_DOING_FOR_MS) return false;
    const inode = this.replacedInode();
    return readFromServer(this.file) === 'unreadable' || (inode !== undefined && stat(this.file)?.ino === inode);
  }

  async mend(writeAgain: () => unknown): Promise<void> {
    try {
      for (let tries = 0; tries < MOST_MENDINGS && this.showsReplacedFile(); tries++) await writeAgain();
    } catch {
      // The rewrite itself has landed, and must not seem to have failed.
    }
  }
}
