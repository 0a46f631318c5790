// From what a person types to one task.
import path from 'node:path';
import { type Entry, type GoodEntry, isGood, readEntry } from '../queue/entry.js';
import { parseFileName } from '../queue/file-names.js';
import { liveLocations, locator, type Scan, scanStill } from '../queue/locate.js';
import { SECOND, sleep } from '../sys/clock.js';
import { Refusal, UsageError } from '../sys/errors.js';
import { isId, parseName, slugify } from '../task/name.js';
import type { Task } from '../task/task.js';
import { followDropped } from './dropped.js';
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

/** The same task after it has moved, and perhaps been renamed. */
export async function findAgain(
  workplace: Workplace,
  seen: GoodEntry | { task: Pick<Task, 'id' | 'name'> },
): Promise<GoodEntry | undefined> {
  const { task } = seen;
  const found = await tasksWithId(workplace, task.id);
  const slug = parseName(task.name)?.slug;
  const same = found.find(({ name }) => name === task.name) ?? found.find(({ name }) => parseName(name)?.slug === slug);
  return same ?? ('stats' in seen ? followDropped(workplace, seen) : undefined);
}

async function untilSure(scan: () => Scan<Entry[]>): Promise<Entry[]> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const { found, still } = scan();
    if (found.length > 0 || still || Date.now() > deadline) return found;
    await sleep(5);
  }
}

function scanFor({ queue, layout }: Workplace, part: string): Scan<Entry[]> {
  const wanted = part.normalize('NFC').toLowerCase();
  const id = parseName(part)?.id ?? part;
  const mentions = (file: string): boolean => parseFileName(file).name.normalize('NFC').toLowerCase().includes(wanted);
  const scan = scanStill(layout, () =>
    liveLocations(layout, isId(id) ? (file) => file.startsWith(part) : mentions).flatMap(
      (at) => readEntry(queue, at) ?? [],
    ),
  );
  const exact = scan.found.filter(({ name, task }) => name === part || task?.id === part);
  if (exact.length > 0) return { ...scan, found: exact };
  // A whole id or name means the archived task, even if it is also the start of a live one's.
  const archived = isId(id) ? locator(queue)(id, parseName(part) !== undefined) : { found: [], still: true };
  const filed = archived.found.filter(({ name, task }) => name === part || task?.id === part);
  const inId = scan.found.filter(({ task }) => task?.id.includes(wanted));
  const partly = archived.found.filter(({ name }) => name.startsWith(part));
  const found = [filed, inId, scan.found, partly].find((entries) => entries.length > 0) ?? [];
  return { found, still: scan.still && archived.still };
}
