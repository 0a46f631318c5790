import * as v from 'valibot';
import { operation, people } from '../../../ops/base/operation.js';
import { Refusal } from '../../../sys/errors.js';
import { isOpen } from '../file/entries.js';
import { type Queue, type Update, updateQueue } from '../file/store.js';
import { bringBack, setAside } from '../forge/set-aside.js';
import { UNATTENDED } from '../forge/unattended.js';
import { findWorkspace } from '../forge/workspace.js';
import { forgetHandout, noteHandout } from '../handout.js';
import { countsOf, type Result, resultOf, runningBatch } from '../overview.js';
import { placesOf } from '../places.js';
import { finish, hasReachedGate, type Start, start } from '../steps.js';
import { queuePath } from './fields.js';

type End = { has_next: false; summary: { total: number; completed: number; failed: number; results: Result[] } };

export const queueNext = operation({
  name: 'queue_next',
  summary:
    'Take the first entry of a queue file that is pending or in progress, and give the arguments and the system instructions for /forge. Other unfinished workspaces are set aside until queue_report. When none is left, give a summary',
  input: v.strictObject({ queue_path: queuePath }),
  allowed: people,
  async run(_context, { queue_path }): Promise<(Start & { instructions: string }) | End> {
    const places = placesOf(queue_path);
    if (runningBatch(places)) throw new Refusal(`"intray batch run" is working through ${places.file}. Let it finish.`);
    await bringBack(places.specs);
    for (;;) {
      const next = await updateQueue(places, takeNext);
      if (next === 'failed at a gate') continue;
      if (!next.has_next) return next;
      await setAside(places.specs, next.workspace, { maySwitch: true });
      return { ...next, instructions: UNATTENDED };
    }
  },
});

function takeNext(queue: Queue): Update<Start | End | 'failed at a gate'> {
  const entry = queue.entries.find(isOpen);
  if (!entry) {
    forgetHandout(queue);
    const { total, completed, failed } = countsOf(queue.entries);
    return { result: { has_next: false, summary: { total, completed, failed, results: queue.entries.map(resultOf) } } };
  }
  const workspace = entry.status === 'in_progress' ? findWorkspace(queue, entry) : undefined;
  if (hasReachedGate(entry, workspace)) return { entry, change: finish(entry, workspace), result: 'failed at a gate' };
  noteHandout(queue, entry);
  return start(queue, entry);
}
