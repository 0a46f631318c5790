// The daemon's rounds: they catch whatever a process that died, or a person's `mv`, has left to be moved on.

import { type GoodEntry, isFreshlyWritten, isGood, readEntry } from '../queue/entry.js';
import { locationsIn, locator } from '../queue/locate.js';
import { allMessages, type Message, readdress } from '../queue/mail.js';
import { yieldToEventLoop } from '../sys/clock.js';
import { exists } from '../sys/read.js';
import { remove } from '../sys/write.js';
import { waitsOf } from '../task/waits/table.js';
import { apply } from './apply.js';
import { gatherFacts, wouldChange } from './facts.js';
import { findAgain } from './find.js';
import type { Workplace } from './workplace.js';

/** Reviews every waiting task, and gives the time at which the next timed wait ends. */
export async function reviewWaiting(workplace: Workplace): Promise<number | undefined> {
  const locations = locationsIn('waiting', workplace.layout.waiting);
  const locate = locator(workplace.queue);
  let next = Infinity;
  workplace.dependenciesByFile.clear();
  for (const [index, location] of locations.entries()) {
    if (index % 100 === 99) await yieldToEventLoop();
    const entry = readEntry(workplace.queue, location);
    if (!entry || !isGood(entry)) continue;
    const due = wouldChange(workplace, entry.task, locate) && !isFreshlyWritten(entry.stats, Date.now());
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

/** For messages whose sender died before it could see them delivered. */
export async function deliverLeftoverMail(workplace: Workplace): Promise<void> {
  const addressees = new Map<string, GoodEntry>();
  for (const message of allMessages(workplace.layout)) {
    const entry = await findAgain(workplace, { task: { id: message.task, name: message.name } });
    if (entry ? entry.state === 'archive' : isSurelyGone(workplace, message)) remove(message.file);
    else if (entry && exists(message.file)) {
      // It was reassigned, and so renamed, while the message was on its way.
      if (entry.name !== message.name) await readdress(workplace.queue, message, entry.name);
      if (!entry.claim) addressees.set(entry.name, entry);
    }
  }
  for (const entry of addressees.values()) await apply(workplace, entry, { type: 'review' }, 'intray');
}

/** A task that is on the move, or whose file is bad just now, will still want its messages. */
function isSurelyGone({ queue }: Workplace, { task, name }: Message): boolean {
  const { found, still } = locator(queue)(task);
  return still && found.every((entry) => entry.task && entry.name !== name);
}
