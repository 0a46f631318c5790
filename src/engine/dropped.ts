// A dropped file is given an id and a name when a daemon first sees it. Whoever is watching it must follow.

import { type GoodEntry, isGood, readEntry } from '../queue/entry.js';
import { parseFileName } from '../queue/file-names.js';
import { liveLocations, scanStill } from '../queue/locate.js';
import { targetOf } from '../queue/take.js';
import { SECOND, sleep } from '../sys/clock.js';
import { requestOf } from '../task/format/body.js';
import { isStandardName, parseName } from '../task/name.js';
import { bodyOf, type Task } from '../task/task.js';
import type { Workplace } from './workplace.js';

/** The random end of a new id. What comes before it is the time. */
const SERIAL = /(?<=-[a-z0-9]{2})[a-z0-9]{6}$/;

/** Once renamed, it has the file's name as its slug, and an id that is its own or no older than the file. */
export async function followDropped({ queue, layout }: Workplace, dropped: GoodEntry): Promise<GoodEntry | undefined> {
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
