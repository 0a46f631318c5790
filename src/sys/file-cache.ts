// Remembers what was read from files, for a process that looks at the same ones again and again.
import type { Stats } from 'node:fs';
import { SECOND } from './clock.js';
import { exactVersionOf, stat } from './read.js';

/** File times advance in steps, of two seconds at worst, so a second edit this soon after could look like none. */
const SETTLED_AFTER_MS = 2 * SECOND;

export class FileCache<T> {
  private readonly known = new Map<string, { version: string; value: T }>();

  /** `isWorthKeeping` can leave out what is large, or may read differently next time. */
  constructor(private readonly isWorthKeeping: (value: T, stats: Stats) => boolean = () => true) {}

  /** Calls `read` unless the file's inode, size and times are as they were, and `context` too. Undefined if it has gone. */
  get(file: string, read: (stats: Stats) => T | undefined, context: string = ''): T | undefined {
    const stats = stat(file);
    const version = stats && exactVersionOf(stats) + context;
    const last = this.known.get(file);
    if (last && last.version === version) return last.value;
    this.known.delete(file);
    const value = stats && read(stats);
    const isSettled = stats && Math.abs(Date.now() - stats.ctimeMs) > SETTLED_AFTER_MS;
    if (version && isSettled && value !== undefined && this.isWorthKeeping(value, stats))
      this.known.set(file, { version, value });
    return value;
  }

  /** Call it with a whole listing, so that files which have gone are forgotten. */
  keepOnly(files: string[]): void {
    const listed = new Set(files);
    for (const file of this.known.keys()) if (!listed.has(file)) this.known.delete(file);
  }
}
