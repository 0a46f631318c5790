// New tasks.

import path from 'node:path';
import { followUp, type Placed } from '../engine/apply.js';
import { record, recordAbout } from '../engine/events.js';
import { gatherFacts } from '../engine/facts.js';
import type { Workplace } from '../engine/workplace.js';
import { taskFiles } from '../queue/entry.js';
import { claimOnce } from '../queue/once.js';
import { place, publish } from '../queue/place.js';
import { UsageError } from '../sys/errors.js';
import { readText } from '../sys/read.js';
import { createTask, type Draft } from '../task/create.js';
import { decideOn } from '../task/decide.js';
import { parseName } from '../task/name.js';
import { type Task, textOf } from '../task/task.js';
import { problemOf } from './triage.js';

/** A checked task, not yet on disk, in the state in which it will begin. */
export function prepare(workplace: Workplace, draft: Draft, held: Task[] = []): Task {
  const { timezone, wording } = workplace.office.company;
  const task = createTask(draft, { now: Date.now(), zone: timezone, language: wording });
  const problem = problemOf(workplace, task);
  if (problem) throw new UsageError(problem);
  const reviewed = decideOn(task, { type: 'review' }, gatherFacts(workplace, task, { held, skipBudget: true })).task;
  // One that is over before it begins still goes through the queue, so that it ends like any other.
  return reviewed.state === 'waiting' ? reviewed : task;
}

/** Adds a task. Once this returns, it survives a crash and a power cut. */
export async function submit(workplace: Workplace, draft: Draft, by: string): Promise<Placed> {
  const task = prepare(workplace, draft);
  const at = new Date().toISOString();
  const placed = { task, path: await publish(workplace.queue, task) };
  recordAbout(workplace, task, 'added', by, { at });
  return task.state === 'waiting' ? followUp(workplace, { ...placed, touched: [] }, 'inbox') : placed;
}

/** Adds one task for `key`, however often it is called and by whom. Gives the task's id. */
export async function submitOnce(workplace: Workplace, key: string, draft: () => Draft, by: string): Promise<string> {
  const directory = await claimOnce(workplace.queue, key, () => {
    const task = prepare(workplace, draft());
    return { id: task.id, [`${task.name}.md`]: textOf(task) };
  });
  return releaseOnce(workplace, directory, by);
}

/** Moves a claimed key's task into the queue, unless that is done. The inbox sends it on if it must wait. */
export async function releaseOnce(workplace: Workplace, directory: string, by: string): Promise<string> {
  const id = readText(path.join(directory, 'id')) ?? '';
  for (const file of taskFiles(directory)) {
    const [at, role] = [new Date().toISOString(), parseName(file)?.assignee];
    const placed = await place(workplace.layout, path.join(directory, file), 'inbox', file.slice(0, -'.md'.length));
    if (placed) record(workplace, { type: 'added', by, task: id, role, at, state: 'inbox' });
  }
  return id;
}
