// Holds back files that are being written in place until they have been still for a moment.
import type { Stats } from 'node:fs';
import { inodesBeingWritten, STILL_FOR_MS, STILL_WHILE_OPEN_MS, wasWrittenInPlace } from '../queue/entry.js';
import type { Layout } from '../queue/layout.js';
import { SECOND } from '../sys/clock.js';
import { cachesMayLie, revalidate } from '../sys/network/caches.js';
import { versionOf } from '../sys/read.js';

/** Older than this, a file is taken as finished on first sight, unless it is still open. */
const LONG_AGO_MS = 10 * SECOND;

/** On a network filesystem each is a trip to the server, and a long run of them would hold up the heartbeat. */
const REMOTE_LOOKS_AT_ONCE = 100;

type Sighting = { version: string; inode: number; since: number };

export class Settling {
  private readonly unsettled = new Map<string, Sighting>();
  private readonly settled = new Map<string, string>();
  private writers = new Set<number>();
  /** Let through by a kick since the last look for writers. */
  private readonly hurried = new Set<number>();
  private lookedAt = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly layout: Layout,
    private readonly onSettled: (files: string[]) => Promise<void>,
  ) {}

  get size(): number {
    return this.unsettled.size;
  }

  /** If not, `onSettled` will be called for it once it is. */
  isStill(file: string, stats: Stats): boolean {
    const version = versionOf(stats);
    const passed = this.settled.get(file) === version;
    this.settled.delete(file);
    if (passed || !wasWrittenInPlace(stats) || this.wasFinishedLongAgo(stats)) {
      this.unsettled.delete(file);
      return true;
    }
    if (this.unsettled.get(file)?.version !== version) this.holdBack(file, stats);
    return false;
  }

  holdBack(file: string, stats: Stats): void {
    this.unsettled.set(file, { version: versionOf(stats), inode: stats.ino, since: performance.now() });
    this.timer ??= setTimeout(() => this.release(STILL_FOR_MS), STILL_FOR_MS + 50);
  }

  hasWriter(inode: number): boolean {
    return this.writers.has(inode) || this.hurried.has(inode);
  }

  wasHurried(inode: number): boolean {
    return this.hurried.has(inode);
  }

  forget(file: string): void {
    this.unsettled.delete(file);
    this.settled.delete(file);
  }

  /** Lets through the files that have been still for `stillFor`. A kick says that no wait is needed. */
  release(stillFor: number, only: (file: string) => boolean = () => true): void {
    this.stop();
    const now = performance.now();
    const due = [...this.unsettled].filter(([file, { since }]) => now - since >= stillFor && only(file));
    // Looking for writers reads every process's open files. A kick for a file or two leaves that until their runs end.
    const isHurried = stillFor === 0 && due.length <= 2;
    if (isHurried) for (const [, { inode }] of due) this.hurried.add(inode);
    else if (due.length > 0) this.lookForWriters();
    const passed = due.filter(
      ([, { inode, since }]) => isHurried || !this.writers.has(inode) || now - since >= STILL_WHILE_OPEN_MS,
    );
    if (cachesMayLie()) passed.splice(REMOTE_LOOKS_AT_ONCE);
    for (const [file, { version }] of passed) {
      this.unsettled.delete(file);
      this.settled.set(file, version);
      if (cachesMayLie()) revalidate(`${this.layout.inbox}/${file}`);
    }
    if (this.unsettled.size > 0) this.timer = setTimeout(() => this.release(STILL_FOR_MS), STILL_FOR_MS / 2);
    if (passed.length > 0) void this.onSettled(passed.map(([file]) => file));
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private wasFinishedLongAgo(stats: Stats): boolean {
    // Another host's clock may be behind, and its open files cannot be seen from here.
    if (cachesMayLie() || Date.now() - stats.mtimeMs < LONG_AGO_MS) return false;
    if (performance.now() - this.lookedAt > SECOND) this.lookForWriters();
    return !this.writers.has(stats.ino);
  }

  private lookForWriters(): void {
    this.writers = inodesBeingWritten(this.layout);
    this.hurried.clear();
    this.lookedAt = performance.now();
  }
}
