// Decides on a task that this process holds, rewrites its file, performs the effects, and puts it down.
import { isGood, unlessFaulty } from '../queue/entry.js';
import type { Held } from '../queue/held.js';
import { locator } from '../queue/locate.js';
import { leaveMessage, messagesFor } from '../queue/mail.js';
import { recordWhetherEnded } from '../queue/returns.js';
import { clearRunRequests, heldTasks, releaseTasks } from '../queue/run-requests.js';
import { Refusal } from '../sys/errors.js';
import { remove, syncDirectory } from '../sys/write.js';
import { decide, decideOn, type Effect, effectsOf, returnIn } from '../task/decide.js';
import { nameFor, withKeys } from '../task/edit.js';
import type { Facts } from '../task/facts.js';
import { isSubtaskOf, type Task } from '../task/task.js';
import type { TaskEvent } from '../task/transitions/table.js';
import { allowancesOf, extend } from './allowances.js';
import { recordAbout, recordStep, type Step } from './events.js';
import { gatherFacts } from './facts.js';
import { tasksWithId } from './find.js';
import { aboutWait, notify } from './notices.js';
import type { Workplace } from './workplace.js';

/** A task as it was left, and where. */
export type Placed = { task: Task; path: string };

export type Recorded = Placed & {
  /** The tasks that its effects released or left a message for, which now need a look. */
  touched: Task[];
  /** Why the event made no sense. The file was put back as it was, and what it waits for may have ended meanwhile. */
  refusal?: Refusal;
};

/** Undefined if a person took the file away or broke it meanwhile. */
export async function recordEvent(
  workplace: Workplace,
  held: Held,
  task: Task,
  event: TaskEvent,
  by: string,
): Promise<Recorded | undefined> {
  const subtasks = heldTasks(workplace.queue, held.claim.take);
  const facts = gatherFacts(workplace, task, { held: subtasks });
  // Messages are for the task's own file.
  const messages = returnIn(task, event, facts)?.newName ? [] : messagesFor(workplace.layout, task);
  const steps: Step[] = [];
  try {
    steps.push({ event, by, before: task, ...decide(task, event, facts) });
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    return { task, path: held.putBack() ?? held.path, touched: [], refusal };
  }
  const unread = messages.filter(({ id }) => !task.header.messages_read?.includes(id));
  const dropped = subtasks.filter(({ id }) => !steps[0]?.task.header.subtasks?.includes(id));
  const discard: TaskEvent = { type: 'discard', subtasks: dropped.map(({ id, title }) => `${id} ${title}`) };
  for (const message of [...(dropped.length > 0 ? [{ event: discard, by }] : []), ...unread])
    steps.push(...stepFor(message, steps.at(-1)?.task ?? task, facts));
  let decided = steps.at(-1)?.task ?? task;
  if (decided === task && task.state === held.claim.from) {
    for (const { file } of messages) remove(file);
    const path = held.putBack();
    return path === undefined ? undefined : { task, path, touched: [] };
  }
  if (messages.length > 0) decided = withKeys(decided, { messages_read: messages.map(({ id }) => id) });

  const condition = await held.rewrite(decided);
  if (condition === 'gone') return undefined;
  if (condition === 'changed') return recordAfresh(workplace, held, task, event, by);
  // A message may go only once the text that took it in is sure to survive a power cut.
  if (messages.length > 0) await syncDirectory(workplace.layout.doing);
  for (const { file } of messages) remove(file);
  return putDown(workplace, held, decided, steps.at(-1)?.effects ?? [], steps);
}

/** Finishes the work of a process that died after its rewrite. */
export function completeRecord(workplace: Workplace, held: Held, recorded: Task): Promise<Recorded | undefined> {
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
async function recordAfresh(
  workplace: Workplace,
  held: Held,
  old: Task,
  event: TaskEvent,
  by: string,
): Promise<Recorded | undefined> {
  await held.restoreLateText();
  const task = held.read(old.state)?.task;
  if (!task) return void held.putBack();
  const ranOnOldText = event.type === 'finish' && held.claim.from === 'inbox' && old.state === 'doing';
  const next: TaskEvent = ranOnOldText
    ? { type: 'finish', result: { end: 'stopped' }, learned: event.learned, overtaken: true }
    : event;
  return recordEvent(workplace, held, task, next, by);
}

async function putDown(
  workplace: Workplace,
  held: Held,
  task: Task,
  effects: Effect[],
  steps: Step[],
): Promise<Recorded | undefined> {
  const at = new Date().toISOString();
  const touched = await performEffects(workplace, held, task, effects);
  clearRunRequests(workplace.layout, held.claim.take);
  recordWhetherEnded(workplace.layout, task);
  const name = nameFor(task);
  const path = await held.put(task.state, name);
  if (!path) {
    // Whoever took this process for dead carries out what it recorded, so the caller must not do it again.
    return held.desk.isOpen || task.state === 'doing' ? undefined : { task, path: held.path, touched };
  }
  for (const step of steps) recordStep(workplace, step, at);
  return { task: { ...task, name }, path, touched };
}

/** Gives the tasks that were released or left a message. Each needs a look once the task itself has been put down. */
async function performEffects(workplace: Workplace, held: Held, task: Task, effects: Effect[]): Promise<Task[]> {
  // No effect may outlast, in a power cut, the rewrite that called for it.
  if (effects.length > 0) await syncDirectory(workplace.layout.doing);
  const touched: Task[] = [];
  for (const effect of effects) {
    if (effect.type === 'release') touched.push(...(await release(workplace, held, task, effect.ids)));
    if (effect.type === 'cancelSubtasks') touched.push(...(await cancelSubtasks(workplace, task, effect.ids)));
    if (effect.type === 'extendBudget') await extendBudget(workplace, task, effect.scope, effect.stamp);
    if (effect.type === 'tell') await notify(workplace, aboutWait(task, effect.wait));
  }
  return touched;
}

async function release(workplace: Workplace, held: Held, task: Task, ids: string[]): Promise<Task[]> {
  const at = new Date().toISOString();
  const released = await releaseTasks(workplace.queue, held.claim.take, ids);
  for (const other of released) recordAbout(workplace, other, 'delegated', task.assignee, { at });
  return released.filter(({ state }) => state === 'waiting');
}

/** By message, so that none can start from now on, wherever it lies and whoever holds it. */
async function cancelSubtasks(workplace: Workplace, task: Task, ids: string[]): Promise<Task[]> {
  const event = { type: 'cancel', reason: `Its parent, ${task.id}, ended as ${task.outcome}.` } as const;
  const open: Task[] = [];
  // Later ones first, so that none is woken by the end of one that it follows.
  for (const id of ids.toReversed()) {
    const entries = await tasksWithId(workplace, id);
    if (entries.length === 0) entries.push(...locator(workplace.queue)(id).found.map(unlessFaulty).filter(isGood));
    open.push(...entries.map((entry) => entry.task).filter((other) => !other.outcome && isSubtaskOf(task, other)));
  }
  for (const subtask of open) await leaveMessage(workplace.queue, subtask, event, 'intray');
  return open;
}

async function extendBudget(workplace: Workplace, task: Task, scope: string, stamp: string): Promise<void> {
  const allowance = allowancesOf(workplace, task, gatherFacts(workplace, task)).find((other) => other.scope === scope);
  if (allowance) await extend(workplace, allowance, stamp);
}
