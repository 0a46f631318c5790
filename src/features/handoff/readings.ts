// Requests and receipts pile up for good, so each is parsed once: a daemon remembers it, and a command finds it
// in a cache under .run/. A file's inode, size and times say whether it is still the same.
import type { Stats } from 'node:fs';
import path from 'node:path';
import { isConflictCopy } from '../../queue/file-names.js';
import type { Layout } from '../../queue/layout.js';
import { BadFile, hasCode, messageOf } from '../../sys/errors.js';
import { exists, readBytes, stat } from '../../sys/read.js';
import { decodeText } from '../../task/format/document.js';
import { Cache, CLOCK_STEP_MS, WORTH_CACHING } from './cache.js';
import { hashOf, MAX_REQUEST_BYTES, requestTooLarge } from './request.js';

export type FileTimes = Pick<Stats, 'mtimeMs' | 'ctimeMs'>;
type Parsed<T> = { value?: T; hash?: string; problem?: string };
export type Reading<T> = FileTimes & Parsed<T> & Pick<Stats, 'ino' | 'size'>;

const LARGEST_CACHED_BYTES = 16 * 1024;

export class Readings {
  private readonly cache: Cache<[string, Reading<unknown>][]>;
  private readonly known: Map<string, Reading<unknown>>;
  private uncached = 0;

  constructor(layout: Layout) {
    this.cache = new Cache(layout, 'handoffs');
    this.known = new Map(this.cache.load());
  }

  /** Undefined when the file has gone. */
  read<T>(file: string, parse: (content: string) => T): Reading<T> | undefined {
    const stats = stat(file);
    if (!stats) return undefined;
    const { ino, size, mtimeMs, ctimeMs } = stats;
    const last = this.known.get(file) as Reading<T> | undefined;
    if (last?.ctimeMs === ctimeMs && last.mtimeMs === mtimeMs && last.size === size && last.ino === ino) return last;
    const isSettled = Math.abs(Date.now() - ctimeMs) > CLOCK_STEP_MS;
    const { value, hash, problem } = parseFile(file, stats, parse);
    const reading = { ino, size, mtimeMs, ctimeMs, value, hash, problem };
    if (isSettled) this.known.set(file, reading);
    if (isSettled && isCacheable(reading)) this.uncached++;
    return reading;
  }

  /** Writes the cache, if enough is missing from it. */
  save(): void {
    if (this.uncached < Math.max(WORTH_CACHING, this.known.size / 10)) return;
    this.uncached = 0;
    for (const file of this.known.keys()) if (!exists(file)) this.known.delete(file);
    this.cache.save([...this.known].filter(([, parsed]) => isCacheable(parsed)));
  }
}

function isCacheable({ value, size }: Reading<unknown>): boolean {
  return value !== undefined && size <= LARGEST_CACHED_BYTES;
}

function parseFile<T>(file: string, stats: Stats, parse: (content: string) => T): Parsed<T> {
  try {
    if (!stats.isFile() || !/\.md$/i.test(file)) throw new BadFile('It is not a .md file. Rename it, or move it away.');
    if (stats.size > MAX_REQUEST_BYTES) throw requestTooLarge();
    if (isConflictCopy(path.basename(file))) throw new BadFile("It is a sync tool's conflict copy. Delete it.");
    const content = decodeText(readBytes(file) ?? new Uint8Array());
    return { value: parse(content), hash: hashOf(content) };
  } catch (error) {
    if (!(error instanceof BadFile) && !hasCode(error, 'EACCES', 'EPERM', 'EIO')) throw error;
    return { problem: messageOf(error) };
  }
}
