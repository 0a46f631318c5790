// Deletes old logs, events, keys and attachments. Tasks, spend and undelivered notices are never touched. Safe to race.
import path from 'node:path';
import * as v from 'valibot';
import { EVENTS } from '../../engine/events.js';
import type { Workplace } from '../../engine/workplace.js';
import { attachmentsInUse, attachmentsOf } from '../../queue/attachments.js';
import { parseFileName } from '../../queue/file-names.js';
import { dayFolders, journalDays } from '../../queue/journal.js';
import type { Layout } from '../../queue/layout.js';
import { UNMETERED } from '../../queue/ledger.js';
import { readRecord } from '../../queue/records.js';
import { DAY, MINUTE, yieldToEventLoop } from '../../sys/clock.js';
import { DISK_TROUBLE, NOT_ALLOWED, tolerating } from '../../sys/errors.js';
import { list, stat } from '../../sys/read.js';
import { removeIfEmpty, removeTree, replaceVolatile } from '../../sys/write.js';
import { clearLeases, pruneKeys } from './keys.js';
import type { Keep } from './settings.js';

export type Pruned = { logs: number; eventDays: number; keys: number; attachments: number };

export async function prune(
  workplace: Workplace,
  keep: Keep,
  clock: number,
  openProblemKeys: () => Promise<string[]>,
): Promise<Pruned> {
  const { layout } = workplace;
  const now = trustedTime(layout, clock);
  await clearLeases(workplace);
  await pruneJournal(layout, UNMETERED, keep, now);
  return {
    logs: await pruneLogs(layout, keep, now),
    eventDays: await pruneJournal(layout, EVENTS, keep, now),
    keys: await pruneKeys(workplace, keep, now, openProblemKeys),
    attachments: await pruneAttachments(layout, keep, now),
  };
}

type Item = { path: string; time: number; bytes: number };

/** Those past the age, and then the oldest until the rest fit the size. */
function surplus(items: Item[], oldest: number, maxBytes: number): Item[] {
  let total = 0;
  return items
    .sort((a, b) => b.time - a.time)
    .filter(({ time, bytes }) => {
      // One that could never fit must not push out everything older.
      if (bytes > maxBytes) return true;
      total += bytes;
      return time < oldest || total > maxBytes;
    });
}

/** The logs of runs and of daemons. */
async function pruneLogs(layout: Layout, keep: Keep, now: number): Promise<number> {
  const logs: Item[] = [];
  for (const [index, folder] of list(layout.logs).entries()) {
    if (index % 200 === 199) await yieldToEventLoop();
    for (const file of filesIn(path.join(layout.logs, folder))) logs.push(file);
  }
  // Listed after the logs, so that every run that one of them belongs to is seen.
  const live = new Set(list(layout.doing).map((file) => parseFileName(file).claim?.take));
  const isInUse = ({ path: file, time }: Item): boolean =>
    live.has(/-(\w+)\.log$/.exec(file)?.[1] ?? '') || Math.abs(Date.now() - time) < MINUTE;
  const expired = surplus(logs, now - keep.logs, keep.logs_size).filter((log) => !isInUse(log));
  let pruned = 0;
  for (const [index, log] of expired.entries()) {
    if (index % 200 === 199) await yieldToEventLoop();
    if (!discard(log.path)) continue;
    pruned++;
    tolerating(NOT_ALLOWED, () => removeIfEmpty(path.dirname(log.path)));
  }
  return pruned;
}

/** False for what belongs to another user, which must not keep the rest from being pruned. */
function discard(file: string): boolean {
  return tolerating(NOT_ALLOWED, () => removeTree(file) ?? true) === true;
}

/** A day at a time, and never the day that is being written. */
async function pruneJournal(layout: Layout, journal: string, keep: Keep, now: number): Promise<number> {
  const days: Item[] = [];
  for (const day of journalDays(layout, journal)) {
    await yieldToEventLoop();
    for (const folder of Date.parse(day) ? dayFolders(layout, journal, day) : [])
      days.push({ path: folder, time: Date.parse(day) + DAY, bytes: bytesIn(folder) });
  }
  const expired = surplus(days, now - keep.events, keep.events_size).filter(({ time }) => time < now);
  return expired.filter((day) => discard(day.path)).length;
}

/** A message's files go together. A new one's task may be yet to be written. */
async function pruneAttachments(layout: Layout, keep: Keep, now: number): Promise<number> {
  const folders: Item[] = [];
  for (const [index, name] of list(attachmentsOf(layout)).entries()) {
    if (index % 200 === 199) await yieldToEventLoop();
    const folder = path.join(attachmentsOf(layout), name);
    folders.push({ path: folder, time: stat(folder)?.mtimeMs ?? now, bytes: bytesIn(folder) });
  }
  const old = surplus(folders, now - keep.attachments, keep.attachments_size).filter(({ time }) => now - time > DAY);
  const inUse = old.length > 0 ? attachmentsInUse(layout) : undefined;
  const expired = inUse ? old.filter(({ path: folder }) => !inUse.has(folder)) : [];
  return expired.filter((folder) => discard(folder.path)).length;
}

const bytesIn = (directory: string): number => filesIn(directory).reduce((sum, { bytes }) => sum + bytes, 0);

/** A small file still takes a whole block. */
function filesIn(directory: string): Item[] {
  return (tolerating(NOT_ALLOWED, () => list(directory)) ?? []).flatMap((name) => {
    const file = `${directory}/${name}`;
    const stats = tolerating(NOT_ALLOWED, () => stat(file));
    return stats?.isFile() ? { path: file, time: stats.mtimeMs, bytes: Math.max(stats.size, stats.blocks * 512) } : [];
  });
}

/** The clock as it was last seen on two days of pruning. */
const clockReadings = v.object({ older: v.number(), newer: v.number() });

/**
 * The time from which ages count: `now`, in an office that runs every day. One start with the clock a year ahead must
 * not prune a year's history, so a leap forward counts only once it has lasted.
 */
export function trustedTime(layout: Layout, now: number): number {
  const file = path.join(layout.state, 'clock.json');
  const before = readRecord(file, clockReadings);
  let seen = before ?? { older: now, newer: now };
  if (now < seen.newer) seen = { older: Math.min(seen.older, now), newer: now };
  else if (now - seen.newer >= DAY) seen = { older: seen.newer, newer: now };
  if (seen !== before) tolerating([...DISK_TROUBLE, 'EISDIR'], () => replaceVolatile(file, JSON.stringify(seen)));
  return Math.min(now, seen.older + 3 * DAY);
}
