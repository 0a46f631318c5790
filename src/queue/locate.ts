// Finding tasks while they move. Every move passes through doing/, so a scan has missed nothing
// if that directory stood still all the while.
import path from 'node:path';
import { exists, stat } from '../sys/read.js';
import { dayOf, isId, isPlainId } from '../task/name.js';
import type { State } from '../task/task.js';
import { type Entry, type Location, readEntry, taskFiles } from './entry.js';
import { type Layout, LIVE_STATES } from './layout.js';
import type { Queue } from './queue.js';

/** File times advance in steps, so a change this recent could hide a second one. */
const CLOCK_STEP_MS = 12;
const MAX_HINTS = 20_000;

/** When `still` is false, something may have been missed. */
export type Scan<T> = { found: T; still: boolean };

/** Gives every task with an id: the live ones, or else (or with `archivedOnly`) the archived ones. */
export type Locator = (id: string, archivedOnly?: boolean) => Scan<Entry[]>;

/** A locator lists each directory once for all its look-ups, so make a new one for each piece of work. */
export function locator(queue: Queue): Locator {
  let live: Scan<Map<string, Location[]>> | undefined;
  const archived = new Map<string, Map<string, Location[]>>();
  const read = (locations: Location[] = []): Entry[] => locations.flatMap((at) => readEntry(queue, at) ?? []);
  const inArchive = (directory: string, id: string): Entry[] => {
    if (!archived.has(directory)) archived.set(directory, byId(locationsIn('archive', directory)));
    return read(archived.get(directory)?.get(id));
  };
  const filed = (id: string): Entry[] => {
    const { archive } = queue.layout;
    const byDay = isId(id) ? inArchive(path.join(archive, dayOf(id)), id) : [];
    return byDay.length > 0 ? byDay : inArchive(archive, id);
  };
  return (id, archivedOnly = false) => {
    if (archivedOnly) return { found: filed(id), still: true };
    const hinted = isPlainId(id) ? undefined : followHint(queue, id);
    if (hinted) return { found: [hinted], still: true };
    live ??= scanStill(queue.layout, () => byId(liveLocations(queue.layout)));
    const { still } = live;
    const listed = live.found.get(id) ?? [];
    const found = read(listed);
    if (found.length < listed.length) {
      live = undefined;
      return { found, still: false };
    }
    if (found[0]) {
      rememberName(queue, id, found[0].name);
      return { found, still };
    }
    return { found: filed(id), still };
  };
}

export function scanStill<T>(layout: Layout, scan: () => T): Scan<T> & { mtime: number } {
  const before = stat(layout.doing)?.mtimeMs ?? 0;
  const wasQuiet = Math.abs(Date.now() - before) > CLOCK_STEP_MS;
  const found = scan();
  return { found, mtime: before, still: wasQuiet && before === (stat(layout.doing)?.mtimeMs ?? 0) };
}

export function liveLocations(layout: Layout, matches?: (file: string) => boolean): Location[] {
  return LIVE_STATES.flatMap((state) => locationsIn(state, layout[state], matches));
}

export function locationsIn(
  state: State,
  directory: string,
  matches: (file: string) => boolean = () => true,
): Location[] {
  return taskFiles(directory)
    .filter(matches)
    .map((file) => ({ state, path: `${directory}/${file}` }));
}

export function rememberName(queue: Queue, id: string, name: string): void {
  if (queue.namesById.size >= MAX_HINTS) queue.namesById.clear();
  queue.namesById.set(id, name);
}

function byId(locations: Location[]): Map<string, Location[]> {
  const groups = new Map<string, Location[]>();
  for (const location of locations) {
    const file = path.basename(location.path);
    const separator = file.indexOf('__');
    const id = file.slice(0, separator > 0 ? separator : -'.md'.length);
    const group = groups.get(id);
    if (group) group.push(location);
    else groups.set(id, [location]);
  }
  return groups;
}

function followHint(queue: Queue, id: string): Entry | undefined {
  const name = queue.namesById.get(id);
  if (name === undefined) return undefined;
  // The taken file comes first: a run may have put a copy of it in done/.
  const [taken] = locationsIn('doing', queue.layout.doing, (file) => file.startsWith(`${name}@`));
  if (taken) return readEntry(queue, taken);
  for (const state of ['done', 'waiting', 'inbox'] as const) {
    const file = `${queue.layout[state]}/${name}.md`;
    if (exists(file)) return readEntry(queue, { state, path: file });
  }
  return undefined;
}
