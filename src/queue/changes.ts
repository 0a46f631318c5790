// Where changes are recorded. Whoever only needs to know that there are none loads no more than this.

import path from 'node:path';
import { exists, list } from '../sys/read.js';
import { formatRef } from '../task/ref.js';
import type { Task } from '../task/task.js';
import type { Layout } from './layout.js';
import { fileNameOfKey } from './once.js';
import type { Queue } from './queue.js';
import { writeRecord } from './records.js';

export const changesOf = (layout: Layout): string => path.join(layout.state, 'changes');

export function hasChanges(layout: Layout): boolean {
  return exists(changesOf(layout)) && list(changesOf(layout)).some((name) => name.endsWith('.json'));
}

/** Requests that were archived before anyone had looked for the branches of their handwork. */
export const unexaminedOf = (layout: Layout): string => path.join(changesOf(layout), 'unexamined');

export function markUnexamined(queue: Queue, task: Task): Promise<void> {
  const request = formatRef(task);
  return writeRecord(
    queue,
    path.join(unexaminedOf(queue.layout), `${fileNameOfKey(request)}.json`),
    JSON.stringify({ request }),
  );
}
