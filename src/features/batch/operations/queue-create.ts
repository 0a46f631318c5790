import * as v from 'valibot';
import { described, operation, people } from '../../../ops/base/operation.js';
import { type Created, createQueue } from '../file/store.js';
import { forgetHandout } from '../handout.js';
import { placesOf } from '../places.js';
import { queuePath } from './fields.js';

/** Loose, so that every mistake comes back in `errors`, not just the first. */
const task = v.looseObject({
  url: v.optional(described(v.string(), 'the link of a GitHub, Jira or Linear issue')),
  effort: v.nullish(described(v.string(), 'S, M or L; leave it out to let forge decide')),
});

export const queueCreate = operation({
  name: 'queue_create',
  summary: 'Write a new queue file of issue links. It writes nothing if the file exists or any task is wrong',
  input: v.strictObject({ queue_path: queuePath, tasks: described(v.array(task), 'the issues, in the order to run') }),
  allowed: people,
  async run(_context, { queue_path, tasks }): Promise<Created> {
    const places = placesOf(queue_path);
    const created = await createQueue(places, tasks);
    if (created.created) forgetHandout(places);
    return created;
  },
});
