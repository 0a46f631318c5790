import path from 'node:path';
import type { Workplace } from '../engine/workplace.js';
import { type GoodEntry, isGood, readEntry } from '../queue/entry.js';
import { parseFileName } from '../queue/file-names.js';
import { takenFileOf } from '../queue/task-copy.js';
import { Refusal } from '../sys/errors.js';
import { exists } from '../sys/read.js';

/** `file` is the run's copy of its task. */
export type Run = { kind: 'run'; role: string; file: string };

/** Who is acting. `via` is the way in (the command line, Slack and so on), with the person's name there if it knows one. */
export type Actor = { kind: 'person'; via: string } | Run | { kind: 'system' };

export const SYSTEM: Actor = { kind: 'system' };

/** For the event log. */
export function describeActor(actor: Actor): string {
  if (actor.kind === 'person') return `person (${actor.via})`;
  return actor.kind === 'run' ? actor.role : 'intray';
}

/** A process that a run started acts as that run, unless it is working on some other office. */
export function actorFromEnvironment(root: string | undefined, via: string): Actor {
  const { INTRAY_OFFICE, INTRAY_ROLE, INTRAY_TASK_FILE } = process.env;
  const inRun = INTRAY_ROLE && INTRAY_TASK_FILE && (root === undefined || INTRAY_OFFICE === root);
  return inRun ? { kind: 'run', role: INTRAY_ROLE, file: INTRAY_TASK_FILE } : { kind: 'person', via };
}

/** The run's task and take. Refused once the take is gone: the run no longer speaks for its task. */
export function ownTask({ queue, layout }: Workplace, run: Run): { entry: GoodEntry; take: string } {
  const taken = takenFileOf(run.file);
  const { claim } = parseFileName(taken);
  const hasLiveDesk = claim && exists(path.join(layout.desks, claim.desk, 'tmp'));
  const entry = hasLiveDesk ? readEntry(queue, { state: 'doing', path: path.join(layout.doing, taken) }) : undefined;
  if (!claim || !entry || !isGood(entry)) throw new Refusal('This run no longer holds its task. Stop working on it.');
  return { entry, take: claim.take };
}
