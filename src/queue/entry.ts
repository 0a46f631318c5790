// Reading task files. A bad file is a value here, not an error, so that it hurts only itself.
import type { Stats } from 'node:fs';
import path from 'node:path';
import { SECOND } from '../sys/clock.js';
import { BadFile, hasCode, messageOf, NOT_ALLOWED, Refusal } from '../sys/errors.js';
import { FileCache } from '../sys/file-cache.js';
import { LISTED_BUT_UNREADABLE, readFromServer } from '../sys/network/replaced-files.js';
import { processTable } from '../sys/processes/table.js';
import { list, stat } from '../sys/read.js';
import { MAX_TASK_BYTES, OWN_ADDITIONS_BYTES } from '../task/format/document.js';
import { PRIORITIES, type Priority } from '../task/header.js';
import { isId } from '../task/name.js';
import { parseTask, type State, type Task, type TaskPlace, taskTooLarge } from '../task/task.js';
import { type Claim, isConflictCopy, isTaskFile, parseFileName } from './file-names.js';
import type { Layout, LiveState } from './layout.js';

export type Location = { state: State; path: string };
/** `fault` is the disk's error, where that is the problem and the file itself may be fine. */
export type Content =
  { task: Task; problem?: undefined; fault?: undefined } | { task?: undefined; problem: string; fault?: unknown };

/** A file as it was found. `claim` is set while a desk has it. */
export type Entry = Location & Content & { name: string; claim?: Claim; stats: Stats };
export type GoodEntry = Entry & { task: Task };

/** As much of a Queue as reading takes. */
type Reader = { layout: Layout; zone(): string | undefined; lastRead: Map<LiveState, FileCache<Entry>> };

const LARGEST_KEPT_BYTES = 16 * 1024;

export function taskFiles(directory: string): string[] {
  return list(directory).filter(isTaskFile);
}

/** Undefined when the file has gone. Give `justSeen` if the file was looked at a moment ago. */
export function readEntry(queue: Reader, location: Location, justSeen?: Stats): Entry | undefined {
  return readInZone(location, queue.zone(), justSeen);
}

function readInZone({ state, path: file }: Location, zone: string | undefined, justSeen?: Stats): Entry | undefined {
  const { name, claim } = parseFileName(path.basename(file));
  const found = readContent(file, { name, state, zone }, justSeen);
  return found && Object.assign(found, { state, path: file, name, claim: state === 'doing' ? claim : undefined });
}

/** A process that asks again, as the board does, parses only the files that have changed. */
export function readEntries(queue: Reader, state: LiveState): Entry[] {
  const cache =
    queue.lastRead.get(state) ?? new FileCache<Entry>((entry, { size }) => isGood(entry) && size <= LARGEST_KEPT_BYTES);
  queue.lastRead.set(state, cache);
  const [directory, zone] = [queue.layout[state], queue.zone()];
  const files = taskFiles(directory).map((file) => `${directory}/${file}`);
  cache.keepOnly(files);
  return files.flatMap(
    (file) => cache.get(file, (stats) => readInZone({ state, path: file }, zone, stats), zone) ?? [],
  );
}

/** Every archived task, a day at a time. The only read whose cost follows the size of the archive. */
export function* readArchive(queue: Reader): Generator<Entry> {
  const { archive } = queue.layout;
  yield* readDirectory(queue, 'archive', archive);
  const days = list(archive).filter((name) => !isTaskFile(name));
  for (const day of days.sort()) {
    yield* readDirectory(queue, 'archive', path.join(archive, day));
  }
}

export function readDirectory(queue: Reader, state: State, directory: string): Entry[] {
  const zone = queue.zone();
  return taskFiles(directory).flatMap((file) => readInZone({ state, path: `${directory}/${file}` }, zone) ?? []);
}

export function isGood(entry: Entry): entry is GoodEntry {
  return entry.task !== undefined;
}

/** For a reader that would otherwise pass over a task, or undo its result, because the disk failed once. */
export function unlessFaulty<Found extends Content | undefined>(found: Found): Found {
  if (found?.fault) throw found.fault;
  return found;
}

export function readContent(
  file: string,
  place: TaskPlace,
  justSeen?: Stats,
): (Content & { stats: Stats }) | undefined {
  // Taken before the read, so that a write in between shows as a change later on.
  const stats = justSeen ?? stat(file);
  if (!stats) return undefined;
  try {
    if (!stats.isFile()) throw new BadFile('It is not a plain file. Move it away.');
    if (stats.size > MAX_TASK_BYTES + OWN_ADDITIONS_BYTES) throw taskTooLarge();
    if (isConflictCopy(`${place.name}.md`)) {
      throw new BadFile(
        "It is a sync tool's conflict copy. Merge it into the original and delete it, or rename it to run it.",
      );
    }
    const bytes = readFromServer(file);
    if (bytes === 'gone') return undefined;
    if (bytes !== 'unreadable') return { stats, task: parseTask(bytes, place) };
    return { stats, problem: LISTED_BUT_UNREADABLE, fault: new Refusal(`${file}: ${LISTED_BUT_UNREADABLE}`) };
  } catch (error) {
    if (error instanceof BadFile) return { stats, problem: error.message };
    if (hasCode(error, 'EIO'))
      return { stats, fault: error, problem: `It cannot be read (${messageOf(error)}). Check the disk.` };
    if (!hasCode(error, ...NOT_ALLOWED)) throw error;
    return { stats, problem: `It cannot be read (${messageOf(error)}). Check its owner and permissions.` };
  }
}

/** As much of a task as it takes to choose the next one. */
export type RunOrderKey = { id: string; priority: Priority; path: string; stats: Pick<Stats, 'ctimeMs'> };

export function runOrderKeyOf({
  task,
  path,
  stats,
}: Pick<RunOrderKey, 'path' | 'stats'> & { task: Task }): RunOrderKey {
  return { id: task.id, priority: task.priority, path, stats };
}

/** Most urgent first, and oldest first within each priority. Files that have no id yet go last, by arrival. */
export function inRunOrder(a: RunOrderKey, b: RunOrderKey): number {
  if (a.priority !== b.priority) return PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority);
  const [aHasId, bHasId] = [isId(a.id), isId(b.id)];
  if (aHasId !== bHasId) return aHasId ? -1 : 1;
  if (aHasId && a.id !== b.id) return a.id < b.id ? -1 : 1;
  return a.stats.ctimeMs - b.stats.ctimeMs || (a.path < b.path ? -1 : 1);
}

// A file that is written in place may be only half there, so it is read only once it has stood still.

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
