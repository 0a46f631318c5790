// Reads and writes a queue file. Programs take turns by a lock; a person's save is noticed, and the update made again.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { sleep } from '../../../sys/clock.js';
import { hasCode, Refusal } from '../../../sys/errors.js';
import { exists, readBytes, stat, versionOf } from '../../../sys/read.js';
import { decodeUtf8 } from '../../../sys/text.js';
import { makeDurableDirectory, move, moveIfFree, syncDirectory, writeSynced } from '../../../sys/write.js';
import { holderOf, STALE_MS, tryLock } from '../lock.js';
import { inStateFolder, type QueuePaths } from '../paths.js';
import { changed, editEntry } from './edit.js';
import { BadQueue, type BatchEntry, type EntryChange, entriesOf, isGood, problemsOf, readEntries } from './entries.js';

const MAX_BYTES = 16 * 1024 * 1024;

export type QueueFile = QueuePaths & { entries: BatchEntry[] };
export type QueueUpdate<Result> = { result: Result; entry?: BatchEntry; change?: EntryChange };
export type CreatedQueue = { created: boolean; path: string; task_count: number; errors: string[] };

export function readQueue(paths: QueuePaths): QueueFile {
  return { ...paths, entries: load(paths).entries };
}

/** `decide` may be called more than once, each time with the file as it then is. */
export async function updateQueue<Result>(
  paths: QueuePaths,
  decide: (queue: QueueFile) => QueueUpdate<Result>,
): Promise<Result> {
  if (!exists(paths.file)) throw missing(paths);
  const { result } = await withWriteLock(paths, async (draft) => {
    const { text, entries, version, mode } = load(paths);
    const update = decide({ ...paths, entries });
    const { entry, change } = update;
    if (!entry || !change || isDeepStrictEqual(changed(entry.fields, change), entry.fields)) return update;
    await writeSynced(draft, await editEntry(text, entries.length, entry, change), mode);
    const now = stat(paths.file);
    if (!now || versionOf(now) !== version || !move(draft, paths.file)) return undefined;
    await syncDirectory(path.dirname(paths.file));
    return update;
  });
  return result;
}

/** Writes nothing unless every task is good and the path is free. */
export async function createQueue(paths: QueuePaths, tasks: readonly unknown[]): Promise<CreatedQueue> {
  const entries = entriesOf(tasks);
  const refused = (errors: string[]): CreatedQueue => ({ created: false, path: paths.file, task_count: 0, errors });
  const errors = [...(exists(paths.file) ? [occupied(paths)] : []), ...problemsOf(entries)];
  if (entries.length === 0) errors.push('There are no tasks. Give at least one issue link.');
  if (errors.length > 0) return refused(errors);
  const items = entries
    .filter(isGood)
    .map(({ issue, effort }) => `  - url: ${issue.url}\n${effort ? `    effort: ${effort}\n` : ''}`);
  const text = `tasks:\n${items.join('')}`;
  if (text.length > MAX_BYTES / 4) return refused(['There are too many tasks for one file. Split them.']);
  await makeDurableDirectory(path.dirname(paths.file));
  return withWriteLock(paths, async (draft) => {
    await writeSynced(draft, text);
    const moved = moveIfFree(draft, paths.file);
    if (moved !== 'moved') return moved === 'occupied' ? refused([occupied(paths)]) : undefined;
    await syncDirectory(path.dirname(paths.file));
    return { created: true, path: paths.file, task_count: items.length, errors: [] };
  });
}

export function occupied({ file }: QueuePaths): string {
  return `${file} exists already, and is not overwritten. Add the links to it, or remove it, or name another file.`;
}

function missing({ file }: QueuePaths): BadQueue {
  return new BadQueue(`There is no ${file}. Make it with "intray batch create".`);
}

function load(paths: QueuePaths): { text: string; entries: BatchEntry[]; version: string; mode: number } {
  const bad = (why: string): BadQueue => new BadQueue(`${paths.file}: ${why}`);
  const stats = stat(paths.file);
  if (stats && !stats.isFile()) throw bad('It is not a file. Name the queue.yaml itself.');
  if (stats && stats.size > MAX_BYTES) throw bad('It is over the limit of 16 MiB. Split it.');
  const bytes = readBytes(paths.file);
  if (!stats || !bytes) throw missing(paths);
  const text = decodeUtf8(bytes);
  if (text === undefined) throw bad('It is not UTF-8 text. Save it as UTF-8.');
  if (/\r[^\r\n]/.test(text)) throw bad('Its lines end in CR alone. Save it with LF or CRLF line ends.');
  try {
    return { text, entries: readEntries(text), version: versionOf(stats), mode: stats.mode & 0o777 };
  } catch (error) {
    throw error instanceof BadQueue ? bad(error.message) : error;
  }
}

/** `work` is done again if it gives undefined, or if the lock was taken over and its draft went with it. */
async function withWriteLock<T>(paths: QueuePaths, work: (draft: string) => Promise<T | undefined>): Promise<T> {
  const name = inStateFolder(paths, 'write.lock');
  let waited: { on: string | undefined; since: number } | undefined;
  for (;;) {
    const lock = await tryLock(name);
    try {
      const result = lock && (await work(path.join(lock.directory, 'draft')));
      if (result) return result;
    } catch (error) {
      if (!lock || !hasCode(error, 'ENOENT') || exists(lock.directory)) throw error;
    } finally {
      await lock?.release();
    }
    const holder = await holderOf(name);
    if (!waited || holder?.directory !== waited.on) waited = { on: holder?.directory, since: performance.now() };
    if (performance.now() - waited.since > 2 * STALE_MS)
      throw new Refusal(`Process ${holder?.pid} has been writing ${paths.file} for a minute. End it, and try again.`);
    await sleep(2 + Math.random() * 20);
  }
}
