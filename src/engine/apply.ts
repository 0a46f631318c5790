// The one way a task changes: take, decide, rewrite, perform the effects, put.
import type { GoodEntry } from '../queue/entry.js';
import type { Held } from '../queue/held.js';
import { messagesFor } from '../queue/mail.js';
import { recordWhetherEnded } from '../queue/returns.js';
import { clearRunRequests, heldTasks } from '../queue/run-requests.js';
import { take, targetOf } from '../queue/take.js';
import { Refusal } from '../sys/errors.js';
import { syncDirectory } from '../sys/sync.js';
import { remove } from '../sys/write.js';
import { decide, decideOn, returnIn } from '../task/decide.js';
import { nameFor, withKeys } from '../task/edit.js';
import { type Effect, effectsOf } from '../task/effects.js';
import type { Facts } from '../task/facts.js';
import type { Task } from '../task/task.js';
import type { TaskEvent } from '../task/transitions/table.js';
import { performEffects } from './effects.js';
import { eventsOf, recordAbout, type Step } from './events.js';
import { gatherFacts } from './facts.js';
import { followUp } from './wake.js';
import type { Workplace } from './workplace.js';

/** A task as it was left, and where. */
export type Placed = { task: Task; path: string };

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
    if (task) return await conclude(workplace, held, task, event, by);
    held.putBack();
    return undefined;
  } finally {
    held.release();
  }
}

/** Decides on a held task and puts it down. Undefined if a person took the file away or broke it meanwhile. */
export async function conclude(
  workplace: Workplace,
  held: Held,
  task: Task,
  event: TaskEvent,
  by: string,
): Promise<Placed | undefined> {
  const subtasks = heldTasks(workplace.queue, held.claim.take);
  const facts = gatherFacts(workplace, task, { held: subtasks });
  // Messages are for the task's own file.
  const messages = returnIn(task, event, facts)?.newName ? [] : messagesFor(workplace.layout, task);
  const steps: Step[] = [];
  try {
    steps.push({ event, by, before: task, ...decide(task, event, facts) });
  } catch (error) {
    if (error instanceof Refusal) await putBack(workplace, held, task);
    throw error;
  }
  const unread = messages.filter(({ id }) => !task.header.messages_read?.includes(id));
  const dropped = subtasks.filter(({ id }) => !steps[0]?.task.header.subtasks?.includes(id));
  const discard: TaskEvent = { type: 'discard', subtasks: dropped.map(({ id, title }) => `${id} ${title}`) };
  for (const message of [...(dropped.length > 0 ? [{ event: discard, by }] : []), ...unread])
    steps.push(...stepFor(message, steps.at(-1)?.task ?? task, facts));
  let decided = steps.at(-1)?.task ?? task;
  if (decided === task && task.state === held.claim.from) {
    for (const { file } of messages) remove(file);
    return putBack(workplace, held, task);
  }
  if (messages.length > 0) decided = withKeys(decided, { messages_read: messages.map(({ id }) => id) });

  const condition = await held.rewrite(decided);
  if (condition === 'gone') return undefined;
  if (condition === 'changed') return concludeAfresh(workplace, held, task, event, by);
  // A message may go only once the text that took it in is sure to survive a power cut.
  if (messages.length > 0) await syncDirectory(workplace.layout.doing);
  for (const { file } of messages) remove(file);
  return putDown(workplace, held, decided, steps.at(-1)?.effects ?? [], steps);
}

/** Finishes the work of a process that died after its rewrite. */
export function resume(workplace: Workplace, held: Held, recorded: Task): Promise<Placed | undefined> {
  const facts = gatherFacts(workplace, recorded, { held: heldTasks(workplace.queue, held.claim.take) });
  recordAbout(workplace, recorded, 'recovered', 'intray', { detail: recorded.outcome });
  return putDown(workplace, held, recorded, effectsOf(recorded, facts), []);
}

/** A message that came too late to mean anything is dropped. */
function stepFor({ event, by }: Pick<Step, 'event' | 'by'>, before: Task, facts: Facts): Step[] {
  try {
    return [{ event, by, before, ...decideOn(before, event, facts) }];
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

/** A person's edit wins. A run's result was for the old text, so the task runs again on the whole. */
async function concludeAfresh(
  workplace: Workplace,
  held: Held,
  old: Task,
  event: TaskEvent,
  by: string,
): Promise<Placed | undefined> {
  await held.restoreLateText();
  const task = held.read(old.state)?.task;
  if (!task) return void held.putBack();
  const ranOnOldText = event.type === 'finish' && held.claim.from === 'inbox' && old.state === 'doing';
  const next: TaskEvent = ranOnOldText
    ? { type: 'finish', result: { end: 'stopped' }, learned: event.learned, overtaken: true }
    : event;
  return conclude(workplace, held, task, next, by);
}

async function putDown(
  workplace: Workplace,
  held: Held,
  task: Task,
  effects: Effect[],
  steps: Step[],
): Promise<Placed | undefined> {
  const at = new Date().toISOString();
  const story = steps.flatMap(eventsOf);
  await performEffects(workplace, held, task, effects);
  clearRunRequests(workplace.layout, held.claim.take);
  recordWhetherEnded(workplace.layout, task);
  const name = nameFor(task);
  const path = await held.put(task.state, name);
  if (!path) {
    // Whoever took this process for dead carries out what it recorded, so the caller must not do it again.
    return held.desk.isOpen || task.state === 'doing' ? undefined : { task, path: held.path };
  }
  for (const line of story) recordAbout(workplace, line.task, line.type, line.by, { detail: line.detail, at });
  const placed = { task: { ...task, name }, path };
  return (await followUp(workplace, placed, held.claim.from)) ?? placed;
}

async function putBack(workplace: Workplace, held: Held, task: Task): Promise<Placed | undefined> {
  const path = held.putBack();
  if (!path) return undefined;
  // What it waits for may have ended while it was in our hands.
  return (await followUp(workplace, { task, path }, held.claim.from)) ?? { task, path };
}
