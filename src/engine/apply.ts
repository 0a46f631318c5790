// The one way a task changes: take it, record the event, and then move on whatever that has freed.
import { type GoodEntry, isGood, type Location, readEntry, taskFiles } from '../queue/entry.js';
import type { Held } from '../queue/held.js';
import type { LiveState } from '../queue/layout.js';
import { messagesFor } from '../queue/mail.js';
import { take, targetOf } from '../queue/take.js';
import { Refusal } from '../sys/errors.js';
import type { Task } from '../task/task.js';
import type { TaskEvent } from '../task/transitions/table.js';
import { dependenciesOf } from '../task/waits/tasks.js';
import { wouldChange } from './facts.js';
import { findAgain } from './find.js';
import { completeRecord, type Placed, type Recorded, recordEvent } from './record.js';
import type { Workplace } from './workplace.js';

export type { Placed };

/** For a file that no desk has. Undefined if it was taken or moved first. */
export async function apply(
  workplace: Workplace,
  entry: GoodEntry,
  event: TaskEvent,
  by: string,
): Promise<Placed | undefined> {
  const { queue } = workplace;
  if (entry.state === 'archive') throw new Refusal(`${entry.task.id} is in the archive.`);
  const held = take(queue, await queue.desk(), targetOf(entry), 'edit');
  if (!held) return undefined;
  try {
    const task = held.read()?.task;
    return task ? await conclude(workplace, held, task, event, by) : void held.putBack();
  } finally {
    held.release();
  }
}

/** For a task that this process holds. Undefined if a person took the file away or broke it meanwhile. */
export async function conclude(
  workplace: Workplace,
  held: Held,
  task: Task,
  event: TaskEvent,
  by: string,
): Promise<Placed | undefined> {
  const recorded = await recordEvent(workplace, held, task, event, by);
  const placed = recorded && (await followUp(workplace, recorded, held.claim.from));
  if (recorded?.refusal) throw recorded.refusal;
  return placed;
}

/** Finishes the work of a process that died after its rewrite. */
export async function resume(workplace: Workplace, held: Held, task: Task): Promise<Placed | undefined> {
  const recorded = await completeRecord(workplace, held, task);
  return recorded && followUp(workplace, recorded, held.claim.from);
}

/** What follows every put. Gives the task's place, which is a new one if it has moved on already. */
export async function followUp(
  workplace: Workplace,
  { task, path, touched }: Recorded,
  from: LiveState,
): Promise<Placed> {
  for (const other of touched) {
    const entry = await findAgain(workplace, { task: other });
    if (entry && !entry.claim && entry.state !== 'archive') await review(workplace, entry);
  }
  if (task.state === 'archive') return { task, path };
  if (task.state === 'done' || from === 'done')
    for (const waiter of waitersOf(workplace, task)) await review(workplace, waiter);
  const needsLook = task.state === 'waiting' || messagesFor(workplace.layout, task).length > 0;
  return (needsLook && (await review(workplace, { state: task.state, path }))) || { task, path };
}

/** Nothing is taken unless a look at it shows that it has a message, or would change. */
async function review(workplace: Workplace, location: Location): Promise<Placed | undefined> {
  const entry = readEntry(workplace.queue, location);
  if (!entry || !isGood(entry) || entry.claim) return undefined;
  const isDue = messagesFor(workplace.layout, entry.task).length > 0 || wouldChange(workplace, entry.task);
  return isDue ? apply(workplace, entry, { type: 'review' }, 'intray') : undefined;
}

/** The waiting files that are the task's parent, or come after it. */
function waitersOf({ layout, queue, dependenciesByFile }: Workplace, { id, header }: Task): Location[] {
  return taskFiles(layout.waiting).flatMap((file) => {
    const location: Location = { state: 'waiting', path: `${layout.waiting}/${file}` };
    if (!dependenciesByFile.has(file)) {
      const waiter = readEntry(queue, location)?.task;
      if (waiter) dependenciesByFile.set(file, dependenciesOf(waiter));
    }
    const isParent = header.parent !== undefined && file.startsWith(`${header.parent}__`);
    return isParent || dependenciesByFile.get(file)?.includes(id) ? [location] : [];
  });
}
