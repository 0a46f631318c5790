// What `ls` and `status` need of a long directory, without parsing each file again. As with git's index, a saved
// outline counts only while its file's inode, size and times are the same, and deleting it costs only time.
import { cachesMayLie } from '../sys/caches.js';
import { packageVersion } from '../sys/package.js';
import { exactVersionOf, list, readJson, stat } from '../sys/read.js';
import { remove, replaceVolatile } from '../sys/write.js';
import type { Outline } from '../task/task.js';
import { type Entry, type Location, readEntries, readEntry, SETTLED_AFTER_MS, taskFiles } from './entry.js';
import type { Layout, LiveState } from './layout.js';
import type { Queue } from './queue.js';

/** An entry whose task may lack its text. */
export type OutlineEntry = Location &
  Pick<Entry, 'name' | 'stats'> &
  ({ task: Outline; problem?: undefined } | { task?: undefined; problem: string });

type Row = [file: string, version: string, task: Outline];
type Saved = { writer: string; rows: Row[] };

/** Fewer files than this are parsed in the time that it takes to save them. */
const WORTH_SAVING = 50;

const PREFIX = 'outlines-';

export function readOutlines(queue: Queue, state: LiveState): OutlineEntry[] {
  // A process that asks again, as the board does, is better served by whole tasks in its own memory.
  if (queue.outlined.has(state) || cachesMayLie()) return readEntries(queue, state);
  queue.outlined.add(state);
  const directory = queue.layout[state];
  const files = taskFiles(directory);
  const savedAt = `${queue.layout.run}/${PREFIX}${state}.json`;
  if (files.length < WORTH_SAVING) {
    ifPossible(() => stat(savedAt) && remove(savedAt));
    return readEntries(queue, state);
  }
  const saved = load(savedAt);
  const settled = Date.now() - SETTLED_AFTER_MS;
  const [entries, kept, fresh]: [OutlineEntry[], Row[], Row[]] = [[], [], []];
  for (const file of files) {
    const path = `${directory}/${file}`;
    const row = saved.get(file);
    const stats = row && stat(path);
    if (stats && row[1] === exactVersionOf(stats)) {
      entries.push({ state, path, name: row[2].name, stats, task: row[2] });
      kept.push(row);
      continue;
    }
    const entry = readEntry(queue, { state, path });
    if (entry) entries.push(entry);
    if (entry?.task && entry.stats.ctimeMs < settled) fresh.push([file, exactVersionOf(entry.stats), entry.task]);
  }
  if (fresh.length + saved.size - kept.length >= WORTH_SAVING) save(savedAt, [...kept, ...fresh]);
  return entries;
}

/** They may hold the titles of tasks that are long gone. */
export function clearOutlines({ run }: Layout): void {
  for (const file of list(run).filter((name) => name.startsWith(PREFIX))) ifPossible(() => remove(`${run}/${file}`));
}

function load(file: string): Map<string, Row> {
  try {
    const saved = readJson<Saved>(file);
    return new Map(saved?.writer === packageVersion() ? saved.rows.map((row) => [row[0], row]) : []);
  } catch {
    // Cut short by a crash, or another user's.
    return new Map();
  }
}

function save(file: string, rows: Row[]): void {
  const outlined = rows.map(([name, version, task]): Row => [name, version, outlineOf(task)]);
  // Private, since the task files may be.
  ifPossible(() =>
    replaceVolatile(file, JSON.stringify({ writer: packageVersion(), rows: outlined } satisfies Saved), 0o600),
  );
}

function ifPossible(change: () => unknown): void {
  try {
    change();
  } catch {
    // Looking needs no right to write, and no room.
  }
}

function outlineOf({ name, state, id, assignee, title, priority, outcome, header }: Outline): Outline {
  return { name, state, id, assignee, title, priority, outcome, header };
}
