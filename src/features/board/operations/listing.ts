// The order in which the board lists a state's tasks.
import { isGood, type Location, readEntry } from '../../../queue/entry.js';
import type { LiveState } from '../../../queue/layout.js';
import { locationsIn } from '../../../queue/locate.js';
import { type Head, headOf, inRunOrder } from '../../../queue/order.js';
import type { Queue } from '../../../queue/queue.js';
import { stat, versionOf } from '../../../sys/read.js';
import { formatRef } from '../../../task/ref.js';

/** As much of a task as it takes to place and name it. A bad file has no `gist`, and nor has one in done/. */
export type Listed = { location: Location; gist?: { head: Head; ref: string; title: string } };
type Known = Map<string, Listed & { version: string }>;

/** From the last listing, so that a backlog is not parsed again just to be sorted. */
const remembered = new WeakMap<Queue, Partial<Record<LiveState, Known>>>();

/** Bad files, then the order in which tasks will be taken; in done/, the latest first. */
export function listingOf(queue: Queue, state: LiveState): Listed[] {
  const locations = locationsIn(state, queue.layout[state]);
  if (state === 'done') {
    return locations
      .map((location) => ({ location, time: stat(location.path)?.mtimeMs ?? 0 }))
      .sort((a, b) => b.time - a.time);
  }
  const [before, known]: [Known | undefined, Known] = [remembered.get(queue)?.[state], new Map()];
  for (const location of locations) {
    const last = before?.get(location.path);
    const stats = last && stat(location.path);
    const listed = stats && last.gist && last.version === versionOf(stats) ? last : read(queue, location);
    if (listed) known.set(location.path, listed);
  }
  remembered.set(queue, { ...remembered.get(queue), [state]: known });
  return [...known.values()].sort(({ gist: a }, { gist: b }) =>
    a && b ? inRunOrder(a.head, b.head) : Number(Boolean(a)) - Number(Boolean(b)),
  );
}

function read(queue: Queue, location: Location): (Listed & { version: string }) | undefined {
  const entry = readEntry(queue, location);
  if (!entry) return undefined;
  const gist = isGood(entry) ? { head: headOf(entry), ref: formatRef(entry.task), title: entry.task.title } : undefined;
  return { location, gist, version: versionOf(entry.stats) };
}
