// One file per scope and cause, so that lifting one pause never lifts another.
import path from 'node:path';
import * as v from 'valibot';
import { isFromWrongClock } from '../sys/clock.js';
import { remove, syncDirectory } from '../sys/write.js';
import type { Layout } from './layout.js';
import type { Queue } from './queue.js';
import { readRecords, type Stored, writeRecord } from './records.js';

export type Pause = {
  /** `office`, or a kind and a name such as `role:engineer`. */
  scope: string;
  cause: string;
  reason: string;
  since: number;
  /** When it ends by itself. */
  until?: number;
  /** What a person must do, if only a person can end it. */
  remedy?: string;
  /** `status` shows it, but nobody is told: it may well pass. */
  isQuiet?: boolean;
};

const pauseShape = v.object({
  scope: v.string(),
  cause: v.string(),
  reason: v.string(),
  since: v.number(),
  until: v.optional(v.number()),
  remedy: v.optional(v.string()),
});

const pausesOf = (layout: Layout): string => path.join(layout.state, 'pauses');

export function setPause(queue: Queue, pause: Pause): Promise<void> {
  const file = path.join(pausesOf(queue.layout), `${pause.scope.replaceAll(/[:/]/g, '@')}.${pause.cause}.json`);
  return writeRecord(queue, file, JSON.stringify(pause));
}

/** Expired ones too. One that was timed by a clock that was ahead counts as expired. */
export function allPauses(layout: Layout): Stored<Pause>[] {
  const now = Date.now();
  return readRecords<Pause>(pausesOf(layout), '', pauseShape).map((pause) =>
    pause.until !== undefined && isFromWrongClock(pause.since, now) ? { ...pause, since: now, until: 0 } : pause,
  );
}

export function activePauses(layout: Layout, now: number): Stored<Pause>[] {
  return allPauses(layout).filter(({ until }) => until === undefined || until > now);
}

export async function liftPause(layout: Layout, pause: Stored<Pause>): Promise<void> {
  remove(pause.file);
  await syncDirectory(pausesOf(layout));
}
