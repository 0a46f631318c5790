// Moves waiting tasks on. Nothing is taken unless a look at it shows that it would change.
import { type GoodEntry, isGood, type Location, readEntry, taskFiles } from '../queue/entry.js';
import type { LiveState } from '../queue/layout.js';
import { type Locator, locationsIn, locator } from '../queue/locate.js';
import { messagesFor } from '../queue/mail.js';
import { isFreshlyWritten } from '../queue/stillness.js';
import { breathe } from '../sys/clock.js';
import { decide } from '../task/decide.js';
import type { Task } from '../task/task.js';
import { waitsOf } from '../task/waits/table.js';
import { dependenciesOf } from '../task/waits/tasks.js';
import { apply, type Placed } from './apply.js';
import { gatherFacts } from './facts.js';
import type { Workplace } from './workplace.js';

/** What follows every put. Gives the task's new place if it has moved on already. */
export async function followUp(
  workplace: Workplace,
  { task, path }: Placed,
  from: LiveState,
): Promise<Placed | undefined> {
  if (task.state !== 'archive' && (task.state === 'done' || from === 'done')) await wakeWaitersOf(workplace, task);
  const hasMail = task.state !== 'archive' && messagesFor(workplace.layout, task).length > 0;
  if (!hasMail && task.state !== 'waiting') return undefined;
  return reviewFile(workplace, { state: task.state, path }, hasMail);
}

export async function reviewFile(
  workplace: Workplace,
  location: Location,
  force: boolean = false,
): Promise<Placed | undefined> {
  const entry = readEntry(workplace.queue, location);
  if (!entry || !isGood(entry) || !(force || wouldChange(workplace, entry))) return undefined;
  return apply(workplace, entry, { type: 'review' }, 'intray');
}

/** Reviews every waiting task, and gives the time at which the next timed wait ends. */
export async function reviewWaiting(workplace: Workplace): Promise<number | undefined> {
  const locations = locationsIn('waiting', workplace.layout.waiting);
  const locate = locator(workplace.queue);
  let next = Infinity;
  workplace.dependenciesByFile.clear();
  for (const [index, location] of locations.entries()) {
    if (index % 100 === 99) await breathe();
    const entry = readEntry(workplace.queue, location);
    if (!entry || !isGood(entry)) continue;
    const due = wouldChange(workplace, entry, locate) && !isFreshlyWritten(entry.stats, Date.now());
    const task = due ? (await apply(workplace, entry, { type: 'review' }, 'intray'))?.task : entry.task;
    if (task?.state !== 'waiting') continue;
    const facts = gatherFacts(workplace, task, { locate });
    const waits = waitsOf(task, facts);
    // With no wait left, its time came just now or it is still being written.
    next = Math.min(
      next,
      ...waits.map(({ until }) => until ?? Infinity),
      waits.length > 0 ? Infinity : facts.now + 100,
    );
  }
  return next === Infinity ? undefined : next;
}

export function wouldChange(workplace: Workplace, { task }: Pick<GoodEntry, 'task'>, locate?: Locator): boolean {
  return decide(task, { type: 'review' }, gatherFacts(workplace, task, { locate })).task !== task;
}

async function wakeWaitersOf(workplace: Workplace, { id, header }: Task): Promise<void> {
  const { layout, queue, dependenciesByFile } = workplace;
  for (const file of taskFiles(layout.waiting)) {
    const location: Location = { state: 'waiting', path: `${layout.waiting}/${file}` };
    if (!dependenciesByFile.has(file)) {
      const waiter = readEntry(queue, location)?.task;
      if (waiter) dependenciesByFile.set(file, dependenciesOf(waiter));
    }
    const isParent = header.parent !== undefined && file.startsWith(`${header.parent}__`);
    if (isParent || dependenciesByFile.get(file)?.includes(id)) await reviewFile(workplace, location);
  }
}
