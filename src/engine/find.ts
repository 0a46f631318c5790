// From what a person types to one task.

import path from 'node:path';
import { type Entry, type GoodEntry, isGood, readEntry } from '../queue/entry.js';
import { parseFileName } from '../queue/file-names.js';
import { liveLocations, locator, type Scan, scanStill } from '../queue/locate.js';
import { SECOND, sleep } from '../sys/clock.js';
import { Refusal, UsageError } from '../sys/errors.js';
import { isId, isPlainId, parseName, slugify } from '../task/name.js';
import type { TaskRef } from '../task/ref.js';
import { rootOf, type Task } from '../task/task.js';
import { followDropped } from './dropped.js';
import { locateRef, locateRoot } from './refs.js';
import type { Workplace } from './workplace.js';

/** On a busy office doing/ may never stand still, and an answer is owed all the same. */
const PATIENCE_MS = SECOND;

export class NoSuchTask extends Refusal {}

/** Takes an id, any unambiguous part of a live task's id or name, or a file's path. Bad files are found too. */
export async function findEntry(workplace: Workplace, typed: string): Promise<Entry> {
  const file = path.basename(typed.trim());
  const part = /\.md$/i.test(file) ? parseFileName(file).name : file;
  let matches = part === '' ? [] : await untilSure(() => scanFor(workplace, part));
  // A dropped file's name lives on as its slug.
  if (matches.length === 0 && /[\p{L}\p{N}]/u.test(part) && slugify(part) !== part)
    matches = await untilSure(() => scanFor(workplace, slugify(part)));
  if (matches.length === 0) matches = await untilSure(() => scanForOwnId(workplace, typed.trim()));
  const [first, ...others] = matches;
  if (!first) throw new NoSuchTask(`No task matches "${typed}". See: intray ls`);
  if (others.length === 0) return first;
  const listed = matches.slice(0, 10).map(({ name, state }) => `\n  ${name} (${state})`);
  throw new UsageError(`"${typed}" matches ${matches.length} tasks. Give more of the name:${listed.join('')}`);
}

export async function findTask(workplace: Workplace, typed: string): Promise<GoodEntry> {
  const entry = await findEntry(workplace, typed);
  if (!isGood(entry)) throw new Refusal(`${entry.path}: ${entry.problem}`);
  return entry;
}

/** By exact id, the archive included. */
export async function tasksWithId(workplace: Workplace, id: string): Promise<GoodEntry[]> {
  return (await untilSure(() => locator(workplace.queue)(id))).filter(isGood);
}

/** By what `formatRef` gave, the archive included. */
export async function taskWithRef({ queue }: Workplace, ref: TaskRef): Promise<GoodEntry | undefined> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(5)) {
    const { found, still } = locateRef(locator(queue), ref);
    if (still || Date.now() > deadline) return found && isGood(found) ? found : undefined;
  }
}

/** The request that a task is part of, which may be the task itself. */
export async function requestAbove({ queue }: Workplace, task: Task): Promise<Task> {
  if (rootOf(task) === task.id) return task;
  return (await untilSure(() => locateRoot(locator(queue), task)))[0]?.task ?? task;
}

/** The same task after it has moved, and perhaps been renamed. */
export async function findAgain(
  workplace: Workplace,
  seen: GoodEntry | { task: Pick<Task, 'id' | 'name'> },
): Promise<GoodEntry | undefined> {
  const { task } = seen;
  const same = isPlainId(task.id) ? await taskWithRef(workplace, task) : await withUniqueId(workplace, task);
  return same ?? ('stats' in seen ? followDropped(workplace, seen) : undefined);
}

/** A copy of a file has its original's id until a daemon sees it. */
async function withUniqueId(workplace: Workplace, task: Pick<Task, 'id' | 'name'>): Promise<GoodEntry | undefined> {
  const found = await tasksWithId(workplace, task.id);
  const slug = parseName(task.name)?.slug;
  return found.find(({ name }) => name === task.name) ?? found.find(({ name }) => parseName(name)?.slug === slug);
}

async function untilSure<Found>(scan: () => Scan<Found[]>): Promise<Found[]> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const { found, still } = scan();
    if (found.length > 0 || still || Date.now() > deadline) return found;
    await sleep(5);
  }
}

function scanFor({ queue, layout }: Workplace, part: string): Scan<Entry[]> {
  const wanted = folded(part);
  const id = parseName(part)?.id ?? part;
  const mentions = (file: string): boolean => folded(parseFileName(file).name).includes(wanted);
  const begins = (name: string): boolean => name.startsWith(id) && folded(name).startsWith(wanted);
  const exactAmong = (entries: Entry[]): Entry[] => {
    const same = entries.filter(({ name, task }) => name === part || task?.id === part);
    return same.length > 0 ? same : entries.filter(({ name }) => folded(name) === wanted);
  };
  const scan = scanStill(layout, () =>
    liveLocations(layout, isId(id) ? begins : mentions).flatMap((at) => readEntry(queue, at) ?? []),
  );
  const exact = exactAmong(scan.found);
  if (exact.length > 0) return { ...scan, found: exact };
  // A whole id or name means the archived task, even if it is also the start of a live one's.
  const archived = isId(id) ? locator(queue)(id, parseName(part) !== undefined) : { found: [], still: true };
  const filed = exactAmong(archived.found);
  const inId = scan.found.filter(({ task }) => task?.id.includes(wanted));
  const partly = archived.found.filter(({ name }) => begins(name));
  const found = [filed, inId, scan.found, partly].find((entries) => entries.length > 0) ?? [];
  return { found, still: scan.still && archived.still };
}

/** An `id:` in a scheme of the person's own is in no file name, so every live task is read. */
function scanForOwnId({ queue, layout }: Workplace, typed: string): Scan<Entry[]> {
  const hasIt = ({ task }: Entry): boolean => task?.header.id !== undefined && folded(task.header.id) === folded(typed);
  return scanStill(layout, () =>
    liveLocations(layout)
      .flatMap((at) => readEntry(queue, at) ?? [])
      .filter(hasIt),
  );
}

/** A name is typed in any case and width, and macOS may store が as two characters. */
function folded(name: string): string {
  return name.normalize('NFKC').toLowerCase().replaceAll(/\s+/g, ' ');
}
