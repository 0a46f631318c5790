// `intray batch run`: every open entry in turn, with no model spent on the loop itself.
import path from 'node:path';
import { Refusal, UsageError } from '../../../sys/errors.js';
import { killMarked } from '../../../sys/processes/marks.js';
import { formatDuration } from '../../../sys/units.js';
import { type Change, type GoodEntry, isOpen, problemsOf } from '../file/entries.js';
import { readQueue } from '../file/store.js';
import { bringBack } from '../forge/set-aside.js';
import { forgetHandout } from '../handout.js';
import { holderOf, type Lock, STALE_MS, tryLock } from '../lock.js';
import { type Overview, overviewOf, RUN_LOCK, warningsOf } from '../overview.js';
import { CHECKOUT_LOCK, inState } from '../places.js';
import { markOf, requireClaude } from './agent.js';
import { type Batch, updatePatiently } from './batch.js';
import { openCheckout } from './checkout.js';
import { returnToBase } from './return.js';
import { type Setback, waitOut } from './setback.js';
import { lowerShield } from './shield.js';
import { settleSpareCopy } from './spare-copy.js';
import { workOn } from './work-on.js';

export type Summary = Overview & { stopped: boolean; spent: Batch['spent'] };

export async function runBatch(given: Pick<Batch, 'places' | 'settings' | 'signal' | 'say'>): Promise<Summary> {
  const { places, say } = given;
  const { entries } = readQueue(places);
  const problems = problemsOf(entries);
  if (problems.length > 0) throw new UsageError([`${places.file} needs mending first.`, ...problems].join('\n'));
  if (entries.some(isOpen)) requireClaude();
  const checkout = await openCheckout(places);
  const lost = new AbortController();
  const signal = AbortSignal.any([given.signal, lost.signal]);
  const batch: Batch = { ...given, checkout, signal, spent: { tokens: 0, usd: 0 }, recorded: new Map() };
  const locks: Lock[] = [];
  try {
    locks.push(lock(inState(places, RUN_LOCK), places.file, () => lost.abort()));
    locks.push(lock(path.join(checkout.gitDirectory, CHECKOUT_LOCK), checkout.root, () => lost.abort()));
    forgetHandout(places);
    await killMarked((mark) => mark === markOf(checkout));
    await bringBack(places.specs);
    for (const warning of warningsOf(entries)) say(warning);
    await workThrough(batch)
      .finally(() => lowerShield(checkout))
      .finally(() => settleSpareCopy(batch));
  } finally {
    for (const held of locks) held.release();
  }
  if (lost.signal.aborted) throw new Refusal('The lock on this batch was removed, so it has stopped. Run it again.');
  return { ...overviewOf(readQueue(places)), stopped: signal.aborted, spent: batch.spent };
}

async function workThrough(batch: Batch): Promise<void> {
  const { signal } = batch;
  const setbacks = new Map<string, Setback[]>();
  for (let entry = await nextEntry(batch); entry && !signal.aborted; entry = await nextEntry(batch)) {
    const earlier = setbacks.get(entry.issue.key) ?? [];
    const setback = await workOn(batch, entry, earlier);
    setbacks.set(entry.issue.key, setback ? [...earlier, setback] : []);
    if (setback) await waitOut(batch, setback, earlier);
    if (batch.settings.one && batch.recorded.size > 0) break;
  }
  if (!signal.aborted) await returnToBase(batch);
}

/** An entry in progress goes first, wherever it has been moved: its work is in the checkout. */
async function nextEntry(batch: Batch): Promise<GoodEntry | undefined> {
  for (;;) {
    const next = await updatePatiently<GoodEntry | 'restored' | undefined>(batch, ({ entries }) => {
      const open = entries.filter(isOpen);
      for (const entry of open) {
        const change = batch.recorded.get(entry.issue.key);
        if (change && isOldCopy(entry, change)) return { entry, change, result: 'restored' };
      }
      return { result: open.find(({ status }) => status === 'in_progress') ?? open[0] };
    });
    if (next !== 'restored') return next;
  }
}

/** To retry an entry, a person deletes its status and leaves the rest. An editor's old copy has no `finished_at`. */
function isOldCopy({ fields, status }: GoodEntry, recorded: Change): boolean {
  return !fields.finished_at && (status === 'pending' || fields.started_at === recorded.started_at);
}

function lock(name: string, what: string, onLost: () => void): Lock {
  const held = tryLock(name, onLost);
  if (held) return held;
  const holder = holderOf(name);
  const where = holder?.isLocal
    ? ` (process ${holder.pid}). Wait for it, or stop it.`
    : `, on another machine or until just now. If it is gone, try again in ${formatDuration(STALE_MS)}.`;
  throw new Refusal(`Another "intray batch run" is already working on ${what}${where}`);
}
