// A file that is written in place may be only half there, so it is read only once it has stood still.
import type { Stats } from 'node:fs';
import { SECOND } from '../sys/clock.js';
import { processTable } from '../sys/processes/table.js';
import type { Layout } from './layout.js';

export const STILL_FOR_MS = 500;

/** A file that a program holds open gets longer, but not for ever: some programs never close theirs. */
export const STILL_WHILE_OPEN_MS: number = 5 * SECOND;

/** A write sets both times alike, where a rename or a finished copy moves only one. */
export function wasWrittenInPlace(stats: Stats): boolean {
  return stats.ctimeMs === stats.mtimeMs;
}

/** For a reader that has not been watching the file. */
export function isFreshlyWritten(stats: Stats, now: number): boolean {
  return wasWrittenInPlace(stats) && Math.abs(now - stats.mtimeMs) < STILL_FOR_MS;
}

export function inodesBeingWritten(layout: Layout): Set<number> {
  return processTable.inodesBeingWritten(layout.tasks);
}
