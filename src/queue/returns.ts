// git, a backup or a sync tool can bring back an old file of a task that has moved on. This tells it from the task.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { DISK_TROUBLE, tolerating } from '../sys/errors.js';
import { stat } from '../sys/read.js';
import { append, remove } from '../sys/write.js';
import { parseTime } from '../sys/zone.js';
import { requestOf } from '../task/format/body.js';
import { dayOf, isId, isPlainId, parseName } from '../task/name.js';
import { bodyOf, hasEnded, type Task, textOf } from '../task/task.js';
import { type Entry, type GoodEntry, isGood, type Location, readEntry, unlessFaulty } from './entry.js';
import type { Layout } from './layout.js';
import { liveLocations, locationsIn } from './locate.js';
import type { Queue } from './queue.js';

/** `twin`: the task's own file is still there. `remembered`: that was taken away, and only its end is on record. */
type Return = 'twin' | 'remembered';

const MOST_LOOKS = 5;

/** An empty file in .state/, which git leaves alone. Its name does not change with the assignee. */
function endRecordOf(layout: Layout, name: string): string {
  const { id = name, slug = '' } = parseName(name) ?? {};
  return path.join(layout.state, 'ended', dayOf(id), isPlainId(id) ? `${id}__${slug}` : id);
}

/** Call while the task is held. The result counts for more than this record, so a failure is let pass. */
export function recordWhetherEnded(layout: Layout, task: Task): void {
  const record = endRecordOf(layout, task.name);
  if (hasEnded(task.state) && task.header.outcome) tolerating([...DISK_TROUBLE, 'EACCES'], () => append(record, ''));
  else if (stat(record)) remove(record);
}

/** A few look-ups by name, so that an ordinary task costs no listing. Earlier versions kept no record of ends. */
export function mayHaveEnded(layout: Layout, name: string): boolean {
  const places = [layout.done, `${layout.archive}/${dayOf(name)}`, layout.archive];
  const files = [endRecordOf(layout, name), ...places.map((directory) => `${directory}/${name}.md`)];
  return files.some((file) => stat(file));
}

/** For a task as it was read from its file. Undefined if that file is the task's own, or a person's copy of it. */
export function returnOf(queue: Queue, task: Task): Return | undefined {
  if (hasEnded(task.state) || !isId(task.id)) return undefined;
  if (!queue.doubledIds.has(task.id) && !mayHaveEnded(queue.layout, task.name)) return undefined;
  // Only a person moves or copies a finished file into the queue.
  if (showsItsEnd(task)) return undefined;
  const others = namesakesOf(queue, task);
  if (others.some((other) => isSameTask(task, other.task) && !startedAfter(task, other.task))) return 'twin';
  if (others.length > 0) return undefined;
  queue.doubledIds.delete(task.id);
  // A name with a plain id may simply have been typed again.
  const isKnown = !isPlainId(task.id) || task.header.take !== undefined;
  return isKnown && stat(endRecordOf(queue.layout, task.name)) ? 'remembered' : undefined;
}

export function showsItsEnd({ header }: Task): boolean {
  return !!(header.outcome || header.finished_at) || header.status === 'done' || header.status === 'archive';
}

/** The other files with the task's id, and its slug too if the id is plain. Of the archive it lists one day. */
export function namesakesOf(queue: Queue, task: Task): GoodEntry[] {
  const slug = parseName(task.name)?.slug;
  const entries = filesWithId(queue, task)
    .filter(isGood)
    .filter(({ name }) => !isPlainId(task.id) || [slug, `${slug}-2`].includes(parseName(name)?.slug));
  const text = textOf(task);
  const own = entries.find((entry) => [task.state, 'doing'].includes(entry.state) && textOf(entry.task) === text);
  return entries.filter((entry) => entry !== own);
}

function filesWithId(queue: Queue, { id, name }: Task): Entry[] {
  const { layout } = queue;
  const hasId = (file: string): boolean => file.startsWith(`${id}__`);
  const look = (): Location[] => [
    ...liveLocations(layout, hasId),
    ...locationsIn('archive', `${layout.archive}/${dayOf(id)}`, hasId),
    { state: 'archive', path: `${layout.archive}/${name}.md` },
  ];
  // One listing can miss a file that is on the move.
  for (let looks = 1, seen = look(); ; looks++) {
    const entries = seen.flatMap((at) => unlessFaulty(readEntry(queue, at)) ?? []);
    const again = look();
    if (isDeepStrictEqual(again, seen) || looks === MOST_LOOKS) return entries;
    seen = again;
  }
}

/** Tasks that share a plain id are told apart by their requests, to which intray only ever adds lines. */
function isSameTask(task: Task, other: Task): boolean {
  const linesOf = (one: Task): string => `${requestOf(bodyOf(one)).replaceAll('\r', '').trim()}\n`;
  if (!isPlainId(task.id)) return true;
  const request = linesOf(task);
  return task.header.title === other.header.title && (request === '\n' || linesOf(other).startsWith(request));
}

/** If so, it is the other file that is the old one. */
function startedAfter(task: Task, other: Task): boolean {
  const timeOf = (text: string | undefined): number | undefined => parseTime(text ?? '', task.zone);
  const reached = timeOf(other.header.finished_at) ?? timeOf(other.header.started_at);
  const hasBegun = other.state !== 'inbox' && other.state !== 'waiting';
  return (timeOf(task.header.started_at) ?? -Infinity) > (reached ?? (hasBegun ? Infinity : -Infinity));
}
