// The tools name an entry by its index, but a person may reorder the file meanwhile. So the index that
// queue_next last gave out is noted, with its issue, and goes on meaning that issue.
import path from 'node:path';
import { Refusal } from '../../sys/errors.js';
import { readText } from '../../sys/read.js';
import { remove, writeVolatile } from '../../sys/write.js';
import { type GoodBatchEntry, isGood } from './file/entries.js';
import type { QueueFile } from './file/store.js';
import { inStateFolder, type QueuePaths } from './paths.js';
import { entryFor } from './steps.js';

const NOTE = 'handed-out';

export function rememberGivenIndex(paths: QueuePaths, { index, issue }: GoodBatchEntry): void {
  writeVolatile(inStateFolder(paths, NOTE), `${index} ${issue.key}\n`);
}

export function forgetGivenIndex({ state }: QueuePaths): void {
  remove(path.join(state, NOTE));
}

export function entryLastGiven(queue: QueueFile): GoodBatchEntry | undefined {
  const { key } = readNote(queue);
  return key ? entryFor(queue, key) : undefined;
}

export function entryMeantBy(queue: QueueFile, index: number): GoodBatchEntry {
  const { noted, key } = readNote(queue);
  if (key && Number(noted) === index) {
    const entry = entryFor(queue, key);
    if (entry) return entry;
    throw new Refusal(
      `Index ${index} was ${key}, which is no longer in the queue. Nothing was recorded; call queue_next.`,
    );
  }
  const { entries } = queue;
  const entry = entries[index];
  if (!entry) throw new Refusal(`There is no index ${index}: the queue has ${entries.length}, counted from 0.`);
  if (!isGood(entry)) throw new Refusal(`Index ${index} cannot be used. ${entry.problem}`);
  return entry;
}

function readNote({ state }: QueuePaths): { noted?: string; key?: string } {
  const [, noted, key] = /^(\d+) (\S+)\n/.exec(readText(path.join(state, NOTE)) ?? '') ?? [];
  return { noted, key };
}
