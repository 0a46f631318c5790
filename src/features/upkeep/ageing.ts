// One start with the clock a year ahead must not prune a year's history, so a leap forward counts only once it has lasted.
import path from 'node:path';
import * as v from 'valibot';
import type { Layout } from '../../queue/layout.js';
import { readRecord } from '../../queue/records.js';
import { DAY } from '../../sys/clock.js';
import { DISK_TROUBLE, tolerating } from '../../sys/errors.js';
import { replaceVolatile } from '../../sys/write.js';

/** The clock as it was last seen on two days of pruning. */
const sightings = v.object({ older: v.number(), newer: v.number() });

/** The time from which ages count. In an office that runs every day, that is `now`. */
export function trustedTime(layout: Layout, now: number): number {
  const file = path.join(layout.state, 'clock.json');
  const before = readRecord(file, sightings);
  let seen = before ?? { older: now, newer: now };
  if (now < seen.newer) seen = { older: Math.min(seen.older, now), newer: now };
  else if (now - seen.newer >= DAY) seen = { older: seen.newer, newer: now };
  if (seen !== before) tolerating([...DISK_TROUBLE, 'EISDIR'], () => replaceVolatile(file, JSON.stringify(seen)));
  return Math.min(now, seen.older + 3 * DAY);
}
