// What the steps of one `batch run` share, and how they reach a file that a person may be editing.
import { SECOND, sleep } from '../../../sys/clock.js';
import { exists } from '../../../sys/read.js';
import { BadQueue, type EntryChange } from '../file/entries.js';
import { type QueueFile, type QueueUpdate, updateQueue } from '../file/store.js';
import type { QueuePaths } from '../paths.js';
import type { Checkout } from './checkout.js';

export type BatchSettings = {
  /** For one run of the agent, in milliseconds. */
  timeout: number;
  model?: string;
  /** Ends the batch after one entry's result. */
  one?: boolean;
  /** More variables for the agent, and more tools that it may use. */
  env: string[];
  allow: string[];
};

export type Batch = {
  paths: QueuePaths;
  checkout: Checkout;
  settings: BatchSettings;
  signal: AbortSignal;
  /** Aborts, as `signal` then does, if the batch loses its lock. The file is no longer its own to write. */
  lockLost: AbortSignal;
  say(message: string): void;
  spent: { tokens: number; usd: number };
  /** What this batch has recorded, by issue. An editor that saves an old copy of the file must not undo it. */
  recorded: Map<string, EntryChange>;
};

const RETRY_MS = SECOND / 4;
/** An editor may take a file away, or empty it, while it saves. */
const SAVING_MS = 2 * SECOND;

/** As `updateQueue`, but waits while the file is broken. A file that stays away ends the batch. */
export async function updatePatiently<Result>(
  batch: Batch,
  decide: (queue: QueueFile) => QueueUpdate<Result>,
): Promise<Result> {
  let told = '';
  for (let waited = 0; ; waited += RETRY_MS) {
    batch.lockLost.throwIfAborted();
    try {
      return await updateQueue(batch.paths, decide);
    } catch (error) {
      if (!(error instanceof BadQueue) || batch.signal.aborted) throw error;
      if (waited >= SAVING_MS && !exists(batch.paths.file)) throw error;
      if (waited >= SAVING_MS && told !== error.message) {
        told = error.message;
        batch.say(`${told} The batch waits until that is mended.`);
      }
      await sleep(RETRY_MS, batch.signal);
    }
  }
}

export function readPatiently(batch: Batch): Promise<QueueFile> {
  return updatePatiently(batch, (queue) => ({ result: queue }));
}
