// `intray batch run`: every open entry in turn, with no model spent on the loop itself.
import path from 'node:path';
import { Refusal, UsageError } from '../../../sys/errors.js';
import { killMarked } from '../../../sys/processes/marks.js';
import { formatDuration } from '../../../sys/units.js';
import { type EntryChange, type GoodBatchEntry, isOpen, problemsOf } from '../file/entries.js';
import { readQueue } from '../file/store.js';
import { bringBack } from '../forge/set-aside.js';
import { forgetGivenIndex } from '../given-index.js';
import { holderOf, type Lock, STALE_MS, tryLock } from '../lock.js';
import { type BatchOverview, overviewOf, warningsOf } from '../overview.js';
import { CHECKOUT_LOCK, inStateFolder, RUN_LOCK } from '../paths.js';
import { markOf, requireClaude } from './agent.js';
import { type Batch, updatePatiently } from './batch.js';
import { openCheckout } from './checkout.js';
import { type Interruption, waitOut } from './interruption.js';
import { stopProtecting } from './protect-files.js';
import { returnToBase } from './return-to-base.js';
import { workOn } from './work-on.js';

export type BatchSummary = BatchOverview & { stopped: boolean; spent: Batch['spent'] };

export async function runBatch(given: Pick<Batch, 'paths' | 'settings' | 'signal' | 'say'>): Promise<BatchSummary> {
  const { paths, say } = given;
  const { entries } = readQueue(paths);
  const problems = problemsOf(entries);
  if (problems.length > 0) throw new UsageError([`${paths.file} needs mending first.`, ...problems].join('\n'));
  if (entries.some(isOpen)) requireClaude();
  const checkout = await openCheckout(paths);
  const lost = new AbortController();
  const onLost = (): void =>
    lost.abort(new Refusal('The lock on this batch was removed, so it has stopped. Run it again.'));
  const signal = AbortSignal.any([given.signal, lost.signal]);
  const spent = { tokens: 0, usd: 0 };
  const batch: Batch = { ...given, checkout, signal, lockLost: lost.signal, spent, recorded: new Map() };
  const locks: Lock[] = [];
  try {
    locks.push(await lock(inStateFolder(paths, RUN_LOCK), paths.file, onLost));
    locks.push(await lock(path.join(checkout.gitDirectory, CHECKOUT_LOCK), checkout.root, onLost));
    forgetGivenIndex(paths);
    await killMarked((mark) => mark === markOf(checkout));
    await bringBack(paths.specs);
    for (const warning of warningsOf(entries)) say(warning);
    await workThrough(batch).finally(() => stopProtecting(batch));
  } finally {
    for (const held of locks) await held.release();
  }
  lost.signal.throwIfAborted();
  return { ...(await overviewOf(readQueue(paths))), stopped: signal.aborted, spent };
}

async function workThrough(batch: Batch): Promise<void> {
  const { signal } = batch;
  const interruptions = new Map<string, Interruption[]>();
  for (let entry = await nextEntry(batch); entry && !signal.aborted; entry = await nextEntry(batch)) {
    const earlier = interruptions.get(entry.issue.key) ?? [];
    const interruption = await workOn(batch, entry, earlier);
    interruptions.set(entry.issue.key, interruption ? [...earlier, interruption] : []);
    if (interruption) await waitOut(batch, interruption, earlier);
    if (batch.settings.one && batch.recorded.size > 0) break;
  }
  if (!signal.aborted) await returnToBase(batch);
}

/** An entry in progress goes first, wherever it has been moved: its work is in the checkout. */
async function nextEntry(batch: Batch): Promise<GoodBatchEntry | undefined> {
  for (;;) {
    const next = await updatePatiently<GoodBatchEntry | 'restored' | undefined>(batch, ({ entries }) => {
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
function isOldCopy({ fields, status }: GoodBatchEntry, recorded: EntryChange): boolean {
  return !fields.finished_at && (status === 'pending' || fields.started_at === recorded.started_at);
}

async function lock(name: string, what: string, onLost: () => void): Promise<Lock> {
  const held = await tryLock(name, onLost);
  if (held) return held;
  const holder = await holderOf(name);
  const where =
    holder?.liveness === 'alive'
      ? ` (process ${holder.pid}). Wait for it, or stop it.`
      : `, on another machine or until just now. If it is gone, try again in ${formatDuration(STALE_MS)}.`;
  throw new Refusal(`Another "intray batch run" is already working on ${what}${where}`);
}
