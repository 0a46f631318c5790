// Tasks as the board lists them.

import { summaryOfEntry, type TaskSummary } from '../../../ops/base/views.js';
import {
  type Entry,
  inRunOrder,
  isGood,
  type Location,
  type RunOrderKey,
  readEntry,
  runOrderKeyOf,
} from '../../../queue/entry.js';
import type { LiveState } from '../../../queue/layout.js';
import { locationsIn } from '../../../queue/locate.js';
import type { Queue } from '../../../queue/queue.js';
import { FileCache } from '../../../sys/file-cache.js';
import { stat } from '../../../sys/read.js';
import { formatRef } from '../../../task/ref.js';
import type { Task } from '../../../task/task.js';

/** As much of a task as it takes to sort and name it. A bad file has only its location, and so has one in done/. */
export type Listed = { location: Location; head?: RunOrderKey; ref?: string; title?: string };

/** One for each folder, so that a backlog is not parsed again just to be sorted. */
const caches = new Map<string, FileCache<Listed>>();

/** Bad files, then the order in which tasks will be taken; in done/, the latest first. */
export function listingOf(queue: Queue, state: LiveState): Listed[] {
  const folder = queue.layout[state];
  const locations = locationsIn(state, folder);
  if (state === 'done') {
    return locations
      .map((location) => ({ location, time: stat(location.path)?.mtimeMs ?? 0 }))
      .sort((a, b) => b.time - a.time);
  }
  const cache = caches.get(folder) ?? new FileCache<Listed>(({ head }) => head !== undefined);
  caches.set(folder, cache);
  cache.keepOnly(locations.map(({ path }) => path));
  return locations
    .flatMap((location) => cache.get(location.path, () => read(queue, location)) ?? [])
    .sort(({ head: a }, { head: b }) => (a && b ? inRunOrder(a, b) : Number(Boolean(a)) - Number(Boolean(b))));
}

function read(queue: Queue, location: Location): Listed | undefined {
  const entry = readEntry(queue, location);
  if (!entry || !isGood(entry)) return entry && { location };
  return { location, head: runOrderKeyOf(entry), ref: formatRef(entry.task), title: entry.task.title };
}

/** A task in a list. `changed` is an ISO time. */
export type Card = TaskSummary & { ref: string; changed: string };

export function cardOf(entry: Entry, problemIn: (task: Task) => string | undefined = () => undefined): Card {
  const summary = summaryOfEntry(entry, problemIn);
  return { ...summary, ref: formatRef({ id: summary.id, name: entry.name }), changed: entry.stats.mtime.toISOString() };
}
