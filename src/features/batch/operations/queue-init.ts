import * as v from 'valibot';
import { operation, people } from '../../../ops/base/operation.js';
import { BadQueue, problemsOf } from '../file/entries.js';
import { readQueue } from '../file/store.js';
import { type Counts, countsOf } from '../overview.js';
import { placesOf } from '../places.js';
import { queuePath } from './fields.js';

export const queueInit = operation({
  name: 'queue_init',
  summary: 'Check a queue file and count its entries by status. It changes nothing',
  input: v.strictObject({ queue_path: queuePath }),
  allowed: people,
  async run(_context, { queue_path }): Promise<Counts & { errors: string[] }> {
    try {
      const { entries } = readQueue(placesOf(queue_path));
      return { ...countsOf(entries), errors: problemsOf(entries) };
    } catch (error) {
      if (error instanceof BadQueue) return { ...countsOf([]), errors: [error.message] };
      throw error;
    }
  },
});
