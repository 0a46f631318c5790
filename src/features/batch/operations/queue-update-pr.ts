import * as v from 'valibot';
import { described, operation, people } from '../../../ops/base/operation.js';
import { updateQueue } from '../file/store.js';
import { entryMeantBy } from '../handout.js';
import { placesOf } from '../places.js';
import { prOf } from '../steps.js';
import { entryIndex, queuePath } from './fields.js';

const WRONG = "It must be a pull request's number or link.";
const pullRequest = v.union(
  [
    v.pipe(v.number(), v.integer(WRONG), v.minValue(1, WRONG)),
    v.pipe(v.string(), v.regex(/^(#?[1-9]\d*|https?:\/\/\S{1,2000})$/, WRONG)),
  ],
  WRONG,
);

export const queueUpdatePr = operation({
  name: 'queue_update_pr',
  summary: 'Record the pull request of an entry of a queue file',
  input: v.strictObject({
    queue_path: queuePath,
    index: entryIndex,
    pr: described(pullRequest, "the pull request's number or link"),
  }),
  allowed: people,
  run: (_context, { queue_path, index, pr }): Promise<{ updated: true }> =>
    updateQueue(placesOf(queue_path), (queue) => ({
      entry: entryMeantBy(queue, index),
      change: { pr: prOf(String(pr)) },
      result: { updated: true as const },
    })),
});
