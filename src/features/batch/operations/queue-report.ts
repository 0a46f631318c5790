import * as v from 'valibot';
import { described, operation, people } from '../../../ops/base/operation.js';
import { Refusal } from '../../../sys/errors.js';
import { isOpen } from '../file/entries.js';
import { type Queue, readQueue, type Update, updateQueue } from '../file/store.js';
import { bringBack, setAside } from '../forge/set-aside.js';
import { findWorkspace, givenWorkspace } from '../forge/workspace.js';
import { entryHandedOut, entryMeantBy } from '../handout.js';
import { isFinished } from '../overview.js';
import { placesOf } from '../places.js';
import { finish } from '../steps.js';
import { entryIndex, queuePath } from './fields.js';

type Reported = { status: string; branch: string | null; workspace: string | null; remaining: number };

export const queueReport = operation({
  name: 'queue_report',
  summary: "Record how an entry of a queue file ended, from its forge workspace's state.json",
  input: v.strictObject({
    queue_path: queuePath,
    index: entryIndex,
    workspace: v.nullish(described(v.string(), "the workspace's name or path; leave it out to have it found")),
  }),
  allowed: people,
  async run(_context, { queue_path, index, workspace }): Promise<Reported> {
    const places = placesOf(queue_path);
    await bringBack(places.specs);
    try {
      return await updateQueue(places, (queue) => report(queue, index, workspace));
    } finally {
      // The report may have been refused, or been for an earlier entry than the one that is running.
      const queue = readQueue(places);
      const running = entryHandedOut(queue);
      if (running?.status === 'in_progress')
        await setAside(places.specs, findWorkspace(queue, running)?.name, { maySwitch: true });
    }
  },
});

function report(queue: Queue, index: number, given: string | null | undefined): Update<Reported> {
  const entry = entryMeantBy(queue, index);
  const { url } = entry.issue;
  const named = given ? givenWorkspace(queue, entry, given) : undefined;
  if (named === 'another') throw new Refusal(`${given} is not the workspace of ${url}, as its request.md shows.`);
  const workspace = named ?? findWorkspace(queue, entry);
  if (!workspace && entry.status === 'pending') throw new Refusal(`${url} has not been started. Call queue_next.`);
  // A workspace that is committed goes with its branch, and that must not undo a result.
  const change = workspace || !isFinished(entry.status) ? finish(entry, workspace) : {};
  const after = { ...entry.fields, status: entry.status, ...change } as Partial<Reported>;
  const remaining = queue.entries.filter((other) => other !== entry && isOpen(other)).length;
  const result = {
    status: String(after.status),
    branch: after.branch ?? null,
    workspace: after.workspace ?? null,
    remaining,
  };
  return { entry, change, result };
}
