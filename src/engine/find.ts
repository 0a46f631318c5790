// Finds one task: from what a person types, from a stored reference, or again after it has moved.
import path from 'node:path';
import { type Entry, type GoodEntry, isGood, readEntry } from '../queue/entry.js';
import { parseFileName } from '../queue/file-names.js';
import { type Locator, liveLocations, locator, type Scan, scanStill } from '../queue/locate.js';
import { targetOf } from '../queue/take.js';
import { SECOND, sleep } from '../sys/clock.js';
import { Refusal, UsageError } from '../sys/errors.js';
import { requestOf } from '../task/format/body.js';
import { isId, isPlainId, isStandardName, parseName, slugify } from '../task/name.js';
import type { TaskRef } from '../task/ref.js';
import { bodyOf, rootOf, type Task } from '../task/task.js';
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

// A dropped file is given an id and a name when a daemon first sees it. Whoever is watching it must follow.

/** The random end of a new id. What comes before it is the time. */
const SERIAL = /(?<=-[a-z0-9]{2})[a-z0-9]{6}$/;

/** Once renamed, it has the file's name as its slug, and an id that is its own or no older than the file. */
async function followDropped({ queue, layout }: Workplace, dropped: GoodEntry): Promise<GoodEntry | undefined> {
  const expected = isStandardName(dropped.name) ? undefined : parseName(targetOf(dropped).name);
  if (!expected) return undefined;
  const unmoved = readEntry(queue, { state: dropped.state, path: dropped.path });
  if (unmoved) return isGood(unmoved) ? unmoved : undefined;
  const earliest = expected.id.replace(SERIAL, '');
  const isIt = (file: string): boolean => {
    const parts = parseName(parseFileName(file).name);
    return parts?.slug === expected.slug && parts.id >= earliest;
  };
  for (const deadline = Date.now() + SECOND; Date.now() < deadline; await sleep(5)) {
    const { found, still } = scanStill(layout, () => liveLocations(layout, isIt));
    const entries = found
      .flatMap((at) => readEntry(queue, at) ?? [])
      .filter(isGood)
      .filter(({ task }) => asksTheSame(task, dropped.task));
    const [first] = entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    if (first || (still && found.length === 0)) return first;
  }
  return undefined;
}

/** Another task may have been given the same slug meanwhile. intray only ever adds to a request. */
function asksTheSame(found: Task, dropped: Task): boolean {
  const request = requestOf(bodyOf(dropped)).trimEnd();
  return found.header.title === dropped.header.title && found.document.body.startsWith(request);
}

/** Unless `still`, what was found is only the best guess. */
export function locateRef(locate: Locator, { id, name: wanted }: TaskRef): Scan<Entry | undefined> {
  const { found, still } = locate(id);
  const named = wanted === undefined ? found[0] : found.find(({ name }) => name === wanted);
  if (named || wanted === undefined) return { found: named, still: still || named !== undefined };
  const all = new Map([...found, ...locate(id, true).found].map((entry) => [entry.path, entry]));
  const filed = [...all.values()].find(({ name }) => name === wanted);
  // Reassigning changes the middle of a name.
  const [renamed, ...others] = [...all.values()].filter(
    ({ name }) => parseName(name)?.slug === parseName(wanted)?.slug,
  );
  return { found: filed ?? (others.length === 0 ? renamed : undefined), still };
}

/** The request at the top of a subtask's tree. Of several with its plain id, it is the one that the subtask is under. */
export function locateRoot(locate: Locator, subtask: Task): Scan<GoodEntry[]> {
  const { found, still } = locate(rootOf(subtask));
  if (!isPlainId(rootOf(subtask))) return { found: found.filter(isGood), still };
  const seen = new Set<string>();
  const leadsToIt = ({ task }: GoodEntry): boolean => {
    const below = (task.header.subtasks ?? []).filter((id) => !seen.has(id));
    for (const id of below) seen.add(id);
    return below.includes(subtask.id) || below.some((id) => locate(id).found.filter(isGood).some(leadsToIt));
  };
  const [live, filed] = [found.filter(isGood), locate(rootOf(subtask), true).found.filter(isGood)];
  const own = [...live, ...filed].find(leadsToIt);
  return { found: own ? [own] : live.length === 1 && still ? live : [], still };
}

/** Whether another task, live or archived, has the same plain id. */
export function isSharedId(locate: Locator, id: string): boolean {
  return isPlainId(id) && new Set([...locate(id).found, ...locate(id, true).found].map(({ path }) => path)).size > 1;
}
