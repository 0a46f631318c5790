// Reading task files. A bad file is a value here, not an error, so that it hurts only itself.
import type { Stats } from 'node:fs';
import path from 'node:path';
import { BadFile, hasCode, messageOf, Refusal, tolerating } from '../sys/errors.js';
import { exactVersionOf, isGhost, list, readBytes, stat } from '../sys/read.js';
import { MAX_TASK_BYTES, OWN_ADDITIONS_BYTES } from '../task/limits.js';
import { parseTask, type State, type Task, type TaskPlace, taskTooLarge } from '../task/task.js';
import { type Claim, isConflictCopy, isTaskFile, parseFileName } from './file-names.js';
import type { LiveState } from './layout.js';
import type { Queue } from './queue.js';

export type Location = { state: State; path: string };
/** `fault` is the disk's error, where that is the problem and the file itself may be fine. */
export type Content =
  { task: Task; problem?: undefined; fault?: undefined } | { task?: undefined; problem: string; fault?: unknown };

/** A file as it was found. `claim` is set while a desk has it. */
export type Entry = Location & Content & { name: string; claim?: Claim; stats: Stats };
export type GoodEntry = Entry & { task: Task };

const GHOST =
  'The file server lists it but cannot open it. Restart the volume: on GlusterFS, "gluster volume stop", then "start".';

const LARGEST_KEPT_BYTES = 16 * 1024;

/** A reading is kept only of a file this old: a second edit within one step of its clock would look like none. */
export const SETTLED_AFTER_MS = 2000;

export function taskFiles(directory: string): string[] {
  return list(directory).filter(isTaskFile);
}

/** Undefined when the file has gone. Give `justSeen` if the file was looked at a moment ago. */
export function readEntry(queue: Queue, location: Location, justSeen?: Stats): Entry | undefined {
  return readInZone(location, queue.zone(), justSeen);
}

function readInZone({ state, path: file }: Location, zone: string | undefined, justSeen?: Stats): Entry | undefined {
  const { name, claim } = parseFileName(file.slice(file.lastIndexOf('/') + 1));
  const found = readContent(file, { name, state, zone }, justSeen);
  return found && Object.assign(found, { state, path: file, name, claim: state === 'doing' ? claim : undefined });
}

/** A process that asks again, as the board does, parses only the files that have changed. */
export function readEntries(queue: Queue, state: LiveState): Entry[] {
  const [directory, zone, before] = [queue.layout[state], queue.zone(), queue.lastRead.get(state)];
  const isCurrent = (entry: Entry | undefined): boolean => {
    const now = entry?.task && entry.task.zone === zone ? stat(entry.path) : undefined;
    return !!now && !!entry && exactVersionOf(now) === exactVersionOf(entry.stats);
  };
  const entries = taskFiles(directory).flatMap((file) => {
    const known = before?.get(`${directory}/${file}`);
    return (isCurrent(known) ? known : readInZone({ state, path: `${directory}/${file}` }, zone)) ?? [];
  });
  const settled = Date.now() - SETTLED_AFTER_MS;
  const worthKeeping = entries.filter(({ stats }) => stats.size <= LARGEST_KEPT_BYTES && stats.ctimeMs < settled);
  queue.lastRead.set(state, new Map(worthKeeping.map((entry) => [entry.path, entry])));
  return entries;
}

/** Every archived task, a day at a time. The only read whose cost follows the size of the archive. */
export function* readArchive(queue: Queue): Generator<Entry> {
  const { archive } = queue.layout;
  yield* readDirectory(queue, 'archive', archive);
  for (const day of list(archive)
    .filter((name) => !isTaskFile(name))
    .sort()) {
    yield* readDirectory(queue, 'archive', path.join(archive, day));
  }
}

export function readDirectory(queue: Queue, state: State, directory: string): Entry[] {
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
    let bytes = tolerating(['ESTALE'], () => readBytes(file));
    if (!bytes && isGhost(file)) return { stats, problem: GHOST, fault: new Refusal(`${file}: ${GHOST}`) };
    // It has gone, unless only this host's cache was at fault.
    bytes ??= readBytes(file);
    return bytes && { stats, task: parseTask(bytes, place) };
  } catch (error) {
    if (error instanceof BadFile) return { stats, problem: error.message };
    if (hasCode(error, 'EIO'))
      return { stats, fault: error, problem: `It cannot be read (${messageOf(error)}). Check the disk.` };
    if (!hasCode(error, 'EACCES', 'EPERM')) throw error;
    return { stats, problem: `It cannot be read (${messageOf(error)}). Check its owner and permissions.` };
  }
}
