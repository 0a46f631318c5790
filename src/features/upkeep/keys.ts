// Once-only keys: finishing those that a crash left half done, and forgetting old ones.
import path from 'node:path';
import { releaseNotice } from '../../engine/notices.js';
import type { Workplace } from '../../engine/workplace.js';
import { releaseOnce } from '../../org/submit.js';
import { taskFiles } from '../../queue/entry.js';
import { clearLease, isLease } from '../../queue/lease.js';
import { onceKeysOf } from '../../queue/once.js';
import { DAY, MINUTE, yieldToEventLoop } from '../../sys/clock.js';
import { NOT_ALLOWED, tolerating } from '../../sys/errors.js';
import { list, readText, stat } from '../../sys/read.js';
import { move, removeTree } from '../../sys/write.js';
import type { Keep } from './settings.js';

/** The files that stay in a key for good. Any other is a payload that has yet to be moved out. */
const MARKERS = new Set(['key', 'id', 'name', 'turn']);

/** No key goes sooner, whatever the settings. A schedule's go then, since its cursor remembers for it. */
const SHORTEST_LIFE_MS = DAY;

/** Covers the time from preparing a key to claiming it, and the difference between hosts' clocks. */
const MARGIN_MS = MINUTE;

/** Releases the tasks and notices of keys claimed since `since`. False if there was no key to look at. */
export async function finishKeys(workplace: Workplace, since: number): Promise<boolean> {
  const from = since - MARGIN_MS;
  if ((stat(onceKeysOf(workplace.layout))?.mtimeMs ?? -Infinity) < from) return false;
  for (const { directory, time } of await datedKeys(workplace)) {
    if (time < from) continue;
    if (tolerating(NOT_ALLOWED, () => taskFiles(directory).length > 0))
      await releaseOnce(workplace, directory, 'intray');
    await releaseNotice(workplace, directory);
  }
  return true;
}

/** `openProblemKeys` are those of all that still needs a person: forgetting one would tell it again. */
export async function pruneKeys(
  workplace: Workplace,
  keep: Keep,
  now: number,
  openProblemKeys: () => Promise<string[]>,
): Promise<number> {
  const newestFirst = (await datedKeys(workplace)).sort((a, b) => b.time - a.time);
  const expired = newestFirst.filter(({ name, time }, index) =>
    // One that a wrong clock dated ahead would swallow its slot when that day came.
    name.startsWith('schedule.')
      ? now - time > SHORTEST_LIFE_MS || time - Date.now() > SHORTEST_LIFE_MS
      : now - time > SHORTEST_LIFE_MS && (now - time > keep.keys || index >= keep.keys_count),
  );
  let causes: Set<string> | undefined;
  let pruned = 0;
  for (const [index, { directory }] of expired.entries()) {
    if (index % 50 === 49) await yieldToEventLoop();
    const files = tolerating(NOT_ALLOWED, () => list(directory));
    if (!files || files.some((file) => !MARKERS.has(file) && !file.startsWith('.'))) continue;
    const cause = /^(?:notice|manager)\.(.*)/s.exec(readText(path.join(directory, 'key')) ?? '')?.[1];
    if (cause !== undefined) causes ??= new Set(await openProblemKeys());
    if (cause !== undefined && causes?.has(cause)) continue;
    // By one rename, so that no one finds half a key.
    const discarded = (await workplace.queue.desk()).newDraftPath();
    if (tolerating(NOT_ALLOWED, () => move(directory, discarded))) pruned++;
    removeTree(discarded);
  }
  return pruned;
}

export async function clearLeases({ layout }: Workplace): Promise<void> {
  for (const [index, name] of list(onceKeysOf(layout)).filter(isLease).entries()) {
    if (index % 50 === 49) await yieldToEventLoop();
    clearLease(layout, name);
  }
}

type Key = { name: string; directory: string; time: number };

/** Leases are left out: they are never finished, and never old. */
async function datedKeys({ layout }: Workplace): Promise<Key[]> {
  const parent = onceKeysOf(layout);
  const keys: Key[] = [];
  for (const [index, name] of list(parent).entries()) {
    if (index % 500 === 499) await yieldToEventLoop();
    const directory = `${parent}/${name}`;
    const stats = isLease(name) ? undefined : stat(directory);
    if (stats) keys.push({ name, directory, time: stats.mtimeMs });
  }
  return keys;
}
