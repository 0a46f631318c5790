// Endings that are no fault of the entry. It stays in progress, and the batch waits or stops.
import { MINUTE, SECOND, sleep } from '../../../sys/clock.js';
import { Refusal } from '../../../sys/errors.js';
import { formatDuration } from '../../../sys/units.js';
import { formatTime } from '../../../sys/zone.js';
import type { ForgeEnd } from './agent.js';
import type { Batch } from './batch.js';

export type Interruption = { kind: 'usage' | 'outage' | 'set-up'; cause: string; until?: number; wasPaidFor?: boolean };

/** Claude Code has retried for minutes by the time that it reports an outage. */
const FIRST_GUESS_MS = { usage: MINUTE, outage: SECOND };
const LONGEST_GUESS_MS = 30 * MINUTE;
/** A server may fail at the same point of an issue every time, and each try costs tokens. */
const MAX_PAID_RETRIES = 2;

/** `earlier` are the interruptions that this entry has just had. */
export function interruptionOf(end: ForgeEnd, earlier: readonly Interruption[]): Interruption | undefined {
  if (end.end === 'limited')
    return { kind: end.limit === 'usage' ? 'usage' : 'set-up', cause: end.cause, until: end.until };
  if (end.end !== 'failed' || end.final) return undefined;
  const { cause, answered, outage } = end;
  // An unknown model, say, would fail every entry in turn.
  if (!outage) return answered ? undefined : { kind: 'set-up', cause: `${cause}\nPut that right.` };
  const isHopeless = answered && earlier.filter(({ wasPaidFor }) => wasPaidFor).length >= MAX_PAID_RETRIES;
  return isHopeless ? undefined : { kind: 'outage', cause, wasPaidFor: answered };
}

export async function waitOut(
  { say, signal }: Batch,
  { kind, cause, until }: Interruption,
  earlier: readonly Interruption[],
): Promise<void> {
  if (kind === 'set-up') throw new Refusal(`${cause} Then run the batch again: it resumes.`);
  const repeats = earlier.filter((one) => one.kind === kind).length;
  const guess = Math.min(FIRST_GUESS_MS[kind] * 2 ** repeats, LONGEST_GUESS_MS);
  // A reset time that is already past is believed once, since clocks differ.
  const end = until && (until > Date.now() || repeats === 0) ? until + SECOND : Date.now() + guess;
  say(`  ${cause}\n  Waiting ${formatDuration(Math.max(0, end - Date.now()))}, until ${formatTime(end, undefined)}.`);
  // In steps, so that time asleep counts.
  while (Date.now() < end && !signal.aborted) await sleep(Math.min(end - Date.now(), MINUTE), signal);
}
