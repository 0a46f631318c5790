// Reads and writes a queue file. Programs take turns by a lock; a person's save is noticed, and the update made again.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { sleep } from '../../../sys/clock.js';
import { Refusal } from '../../../sys/errors.js';
import { exists, readBytes, stat, versionOf } from '../../../sys/read.js';
import { syncDirectory } from '../../../sys/sync.js';
import { decodeUtf8 } from '../../../sys/text.js';
import { makeDurableDirectory, move, moveIfFree, writeSynced } from '../../../sys/write.js';
import { holderOf, STALE_MS, tryLock } from '../lock.js';
import { inState, type Places } from '../places.js';
import { changed, editEntry } from './edit.js';
import { BadQueue, type Change, type Entry, entriesOf, isGood, problemsOf, readEntries } from './entries.js';

const MAX_BYTES = 16 * 1024 * 1024;

export type Queue = Places & { entries: Entry[] };
export type Update<Result> = { result: Result; entry?: Entry; change?: Change };
export type Created = { created: boolean; path: string; task_count: number; errors: string[] };

export function readQueue(places: Places): Queue {
  return { ...places, entries: load(places).entries };
}

/** `decide` may be called more than once, each time with the file as it then is. */
export async function updateQueue<Result>(places: Places, decide: (queue: Queue) => Update<Result>): Promise<Result> {
  if (!exists(places.file)) throw missing(places);
  for (;;) {
    const done = await withWriteLock(places, async (draft) => {
      const { text, entries, version, mode } = load(places);
      const update = decide({ ...places, entries });
      const { entry, change } = update;
      if (!entry || !change || isDeepStrictEqual(changed(entry.fields, change), entry.fields)) return update;
      await writeSynced(draft, await editEntry(text, entries.length, entry, change), mode);
      const now = stat(places.file);
      if (!now || versionOf(now) !== version || !move(draft, places.file)) return undefined;
      await syncDirectory(path.dirname(places.file));
      return update;
    });
    if (done) return done.result;
  }
}

/** Writes nothing unless every task is good and the path is free. */
export async function createQueue(places: Places, tasks: readonly unknown[]): Promise<Created> {
  const entries = entriesOf(tasks);
  const refused = (errors: string[]): Created => ({ created: false, path: places.file, task_count: 0, errors });
  const errors = [...(exists(places.file) ? [occupied(places)] : []), ...problemsOf(entries)];
  if (entries.length === 0) errors.push('There are no tasks. Give at least one issue link.');
  if (errors.length > 0) return refused(errors);
  const items = entries
    .filter(isGood)
    .map(({ issue, effort }) => `  - url: ${issue.url}\n${effort ? `    effort: ${effort}\n` : ''}`);
  const text = `tasks:\n${items.join('')}`;
  if (text.length > MAX_BYTES / 4) return refused(['There are too many tasks for one file. Split them.']);
  await makeDurableDirectory(path.dirname(places.file));
  return withWriteLock(places, async (draft) => {
    await writeSynced(draft, text);
    if (moveIfFree(draft, places.file) !== 'moved') return refused([occupied(places)]);
    await syncDirectory(path.dirname(places.file));
    return { created: true, path: places.file, task_count: items.length, errors: [] };
  });
}

export function occupied({ file }: Places): string {
  return `${file} exists already, and is not overwritten. Add the links to it, or remove it, or name another file.`;
}

function missing({ file }: Places): BadQueue {
  return new BadQueue(`There is no ${file}. Make it with "intray batch create".`);
}

/** A server, or a batch, mostly finds the text as it last saw it. */
let latest: { text: string; entries: Entry[] } | undefined;

function load(places: Places): { text: string; entries: Entry[]; version: string; mode: number } {
  const bad = (why: string): BadQueue => new BadQueue(`${places.file}: ${why}`);
  const stats = stat(places.file);
  if (stats && !stats.isFile()) throw bad('It is not a file. Name the queue.yaml itself.');
  if (stats && stats.size > MAX_BYTES) throw bad('It is over the limit of 16 MiB. Split it.');
  const bytes = readBytes(places.file);
  if (!stats || !bytes) throw missing(places);
  const text = decodeUtf8(bytes);
  if (text === undefined) throw bad('It is not UTF-8 text. Save it as UTF-8.');
  if (/\r[^\r\n]/.test(text)) throw bad('Its lines end in CR alone. Save it with LF or CRLF line ends.');
  try {
    if (latest?.text !== text) latest = { text, entries: readEntries(text) };
  } catch (error) {
    throw error instanceof BadQueue ? bad(error.message) : error;
  }
  return { ...latest, version: versionOf(stats), mode: stats.mode & 0o777 };
}

async function withWriteLock<Result>(places: Places, work: (draft: string) => Promise<Result>): Promise<Result> {
  const name = inState(places, 'write.lock');
  let waited = { on: '', since: 0 };
  for (;;) {
    const lock = tryLock(name);
    if (lock) return work(path.join(lock.directory, 'draft')).finally(lock.release);
    const holder = holderOf(name);
    if (holder?.name !== waited.on) waited = { on: holder?.name ?? '', since: performance.now() };
    if (performance.now() - waited.since > 2 * STALE_MS)
      throw new Refusal(`Process ${holder?.pid} has been writing ${places.file} for a minute. End it, and try again.`);
    await sleep(2 + Math.random() * 20);
  }
}
