// The tools name an entry by its index, but a person may reorder the file meanwhile. So the index that
// queue_next last gave out is noted, with its issue, and goes on meaning that issue.
import path from 'node:path';
import { Refusal } from '../../sys/errors.js';
import { readText } from '../../sys/read.js';
import { remove, writeVolatile } from '../../sys/write.js';
import { type GoodEntry, isGood } from './file/entries.js';
import type { Queue } from './file/store.js';
import { inState, type Places } from './places.js';
import { entryFor } from './steps.js';

const NOTE = 'handed-out';

export function noteHandout(places: Places, { index, issue }: GoodEntry): void {
  writeVolatile(inState(places, NOTE), `${index} ${issue.key}\n`);
}

export function forgetHandout({ state }: Places): void {
  remove(path.join(state, NOTE));
}

export function entryHandedOut(queue: Queue): GoodEntry | undefined {
  const { key } = readNote(queue);
  return key ? entryFor(queue, key) : undefined;
}

export function entryMeantBy(queue: Queue, index: number): GoodEntry {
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

function readNote({ state }: Places): { noted?: string; key?: string } {
  const [, noted, key] = /^(\d+) (\S+)\n/.exec(readText(path.join(state, NOTE)) ?? '') ?? [];
  return { noted, key };
}
