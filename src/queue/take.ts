import path from 'node:path';
import { exists, list, stat } from '../sys/read.js';
import { move } from '../sys/write.js';
import { formatName, isId, isStandardName, newId, parseName, slugify } from '../task/name.js';
import { type Desk, DeskLost } from './desk.js';
import { type Entry, type GoodEntry, readContent, unlessFaulty } from './entry.js';
import { type Claim, newTake, parseFileName, takenFileName } from './file-names.js';
import { Held } from './held.js';
import type { LiveState } from './layout.js';
import { rememberName } from './locate.js';
import type { Queue } from './queue.js';
import { mayHaveEnded, namesakesOf, recordWhetherEnded, returnOf, showsItsEnd } from './returns.js';

/** A file that is free to take, and the name that it will have. */
type Target = { state: LiveState; path: string; name: string };

/** Takes a task with one rename. Undefined if someone else was first. */
export function take(queue: Queue, desk: Desk, target: Target, purpose: 'run' | 'edit'): Held | undefined {
  if (!desk.isOpen) throw new DeskLost();
  const claim: Claim = { desk: desk.name, from: target.state, take: newTake(purpose) };
  const takenAs = (name: string): string => `${queue.layout.doing}/${takenFileName(name, claim)}`;
  let { name } = target;
  if (!move(target.path, takenAs(name))) return undefined;
  // Only a look after the rename sees a twin that another daemon is taking at the same moment.
  if (target.state !== 'done' && needsOwnId(queue, target.state, name, takenAs(name))) {
    const fresh = withFreshId(name, queue.zone());
    if (!move(takenAs(name), takenAs(fresh))) return undefined;
    name = fresh;
  }
  rememberName(queue, idOf(name), name);
  return new Held(queue, desk, name, claim);
}

/** Takes a dead desk's file, keeping where it came from and its take. */
export function takeOver(queue: Queue, desk: Desk, file: string): Held | undefined {
  const { name, claim } = parseFileName(file);
  if (!claim || !desk.isOpen) return undefined;
  const ours = { ...claim, desk: desk.name };
  const { doing } = queue.layout;
  const ownFile = takenFileName(name, ours);
  if (!move(`${doing}/${file}`, `${doing}/${ownFile}`)) return undefined;
  lookForTwin(queue, name, ownFile);
  return new Held(queue, desk, name, ours);
}

/** A name in the standard form is kept; any other gets one, dated by the file's arrival. */
export function targetOf(entry: GoodEntry): Target {
  const { task } = entry;
  const location = { state: entry.state as LiveState, path: entry.path };
  if (isStandardName(entry.name)) return { ...location, name: entry.name };
  // A file that intray has written, under another name, is a copy: its id belongs to the original.
  const isCopy = task.header.take !== undefined && parseName(entry.name)?.id !== task.id;
  const id = isId(task.id) && !isCopy ? task.id : newId(Math.min(entry.stats.ctimeMs, Date.now()), task.zone);
  const slug = slugify(parseName(entry.name)?.slug || entry.name);
  return { ...location, name: formatName({ id, assignee: task.assignee, slug }) };
}

export function hasStandardFileName(entry: Entry): boolean {
  return isStandardName(entry.name) && entry.path.endsWith(`/${entry.name}.md`);
}

const idOf = (name: string): string => parseName(name)?.id ?? name;

/** True for a new task whose name or id is in use. An old file that came back keeps its name until it is held. */
function needsOwnId(queue: Queue, from: LiveState, name: string, taken: string): boolean {
  const isNameInUse = lookForTwin(queue, name, path.basename(taken));
  if (!isNameInUse && !mayHaveEnded(queue.layout, name)) return false;
  const task = unlessFaulty(readContent(taken, { name, state: from, zone: queue.zone() }))?.task;
  if (!task || !showsItsEnd(task)) return from === 'inbox' && isNameInUse && !(task && returnOf(queue, task));
  // A finished file: a copy if the original is still there, and otherwise the task itself, which is to run again.
  if (namesakesOf(queue, task).length > 0) return true;
  recordWhetherEnded(queue.layout, task);
  return false;
}

/** True if the name is also in doing/, waiting/ or done/. Notes the id of any file that may be of the same task. */
function lookForTwin({ layout, doubledIds }: Queue, name: string, ownFile: string): boolean {
  const inDoing = list(layout.doing)
    .filter((file) => file !== ownFile && file.startsWith(name))
    .map((file) => parseFileName(file).name);
  const isInUse =
    inDoing.includes(name) || exists(`${layout.waiting}/${name}.md`) || exists(`${layout.done}/${name}.md`);
  // A task that was put down where its old file lay has a number after its name.
  const numbered = `${name}-2`;
  const near = [`${layout.inbox}/${name}.md`, `${layout.inbox}/${numbered}.md`, `${layout.waiting}/${numbered}.md`];
  if (isInUse || inDoing.includes(numbered) || near.some((file) => stat(file))) doubledIds.add(idOf(name));
  return isInUse;
}

export function withFreshId(name: string, zone: string | undefined): string {
  const { assignee = '', slug = '' } = parseName(name) ?? {};
  return formatName({ id: newId(Date.now(), zone), assignee, slug });
}
