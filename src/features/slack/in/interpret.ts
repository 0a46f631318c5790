// What a message means, given its thread. Nothing here changes a task.
import { findTask } from '../../../engine/find.js';
import { Refusal } from '../../../sys/errors.js';
import { parseTime } from '../../../sys/zone.js';
import { formatRef } from '../../../task/ref.js';
import type { Task } from '../../../task/task.js';
import { openDecision } from '../decisions.js';
import { type Line, timeOfTs } from '../line.js';
import { askersIn, parkedByBudget, taskNamed } from '../tasks.js';
import { phrases } from '../text/phrases.js';
import { paragraphs } from '../text/views.js';
import { isCourtesy, type Order, orderIn } from '../text/words.js';
import type { Ask, Thread } from '../threads.js';
import { type Deed, timesTold } from './deeds.js';
import type { Heard } from './heard.js';
import { wholeTextOf } from './whole-text.js';

/** Undefined for talk that is not meant for the office. */
export async function interpret(line: Line, heard: Heard): Promise<Deed | 'request' | undefined> {
  const thread = line.threads.find(heard);
  const request = await taskNamed(line, thread?.request);
  if (heard.isAside) {
    // It may have been meant for the request after all, which must not then wait in silence.
    const isOpen = request ? !request.task.outcome : thread?.asks.some(({ settled }) => !settled);
    return isOpen ? { type: 'say', text: phrases[heard.language].aside } : undefined;
  }
  const isOnlyText = heard.files.length + heard.shared.length + heard.unreadable.length === 0;
  const askers = thread && request && !request.task.outcome ? await askersIn(line, request) : [];
  const [asker, nextAsker] = askedBefore(heard, thread, askers);

  const order = isOnlyText ? orderIn(heard.text, (name) => line.workplace.office.hasRole(name)) : undefined;
  const ordered = order && (await deedFor(line, heard, thread, order, asker !== undefined));
  if (ordered) return ordered;
  if (isOnlyText && heard.text === '') {
    // A bare mention under someone's message points to that message.
    const isPointing = heard.ts !== heard.thread && !thread;
    return heard.isAddressed ? (isPointing ? 'request' : { type: 'help' }) : undefined;
  }
  if (asker) {
    const told = await telling(line, asker, (await wholeTextOf(line, heard)).text);
    return { type: 'answer', ...told, question: asker.header.asked ?? '', next: nextAsker?.header.asked };
  }
  if (isOnlyText && isCourtesy(heard.text)) return heard.isAddressed ? { type: 'nod' } : undefined;
  if (request && !request.task.outcome) {
    return { type: 'amend', ...(await telling(line, request.task, (await wholeTextOf(line, heard)).text)) };
  }
  // Written before the report was there to read, it was meant as a correction, and must not be lost.
  const reportedAt = thread?.reported?.request === thread?.request ? thread?.reported?.ts : undefined;
  const wasCalledOff = request?.task.outcome === 'cancelled' || request?.task.outcome === 'rejected';
  const isLate = request && !wasCalledOff && thread?.progress && Number(heard.ts) < Number(reportedAt ?? Infinity);
  return heard.isAddressed || isLate ? 'request' : undefined;
}

export async function interpretEdit(line: Line, heard: Heard): Promise<Deed | undefined> {
  const words = phrases[heard.language];
  const request = await taskNamed(line, line.threads.find(heard)?.request);
  if (!request || heard.text === '') return undefined;
  if (request.task.outcome) return { type: 'say', text: words.editTooLate };
  const { text } = await wholeTextOf(line, heard);
  return { type: 'amend', ...(await telling(line, request.task, paragraphs(words.edited, text))) };
}

/** Undefined where the words are better taken as ordinary text, as "yes" is after a question. */
async function deedFor(
  line: Line,
  heard: Heard,
  thread: Thread | undefined,
  { verb, argument }: Order,
  isAsked: boolean,
): Promise<Deed | undefined> {
  const words = phrases[heard.language];
  const isSwitch = verb === 'pause' || verb === 'resume';
  const task = argument && !isSwitch ? await refTyped(line, argument) : await currentRef(line, thread?.request);
  if (verb === 'help') return { type: verb };
  if (verb === 'status') return { type: verb, task };
  if (isAsked && !argument && ['yes', 'no', 'retry', 'resume'].includes(verb)) return undefined;
  if (isSwitch) return { type: verb, role: argument };
  if (verb === 'cancel' || verb === 'retry')
    return task ? { type: verb, task } : { type: 'say', text: words.whichRequest };

  const type = verb === 'approve' || verb === 'yes' ? 'approve' : 'reject';
  if (argument && task) {
    const shown = line.threads.all().flatMap(({ asks }) => asks.filter((ask) => ask.task === task && !ask.settled));
    return { type, task, hash: shown.at(-1)?.hash };
  }
  const [decision, ...others] = await decisionsBefore(line, heard, thread);
  if (others.length > 0) return { type: 'say', text: words.whichDecision };
  if (decision) return { type, task: decision.task, hash: decision.hash };
  // Outside any request, a bare "yes" would set an agent to work on that one word.
  if (verb !== type) return task || isCourtesy(heard.text) ? undefined : { type: 'say', text: words.noDecision };
  if (isAsked) return undefined;
  const parked = await parkedByBudget(line, task);
  return parked ? { type, task: formatRef(parked) } : { type: 'say', text: words.noDecision };
}

/** Text that names no one task is left for the operation to refuse, with its reason. */
function refTyped({ workplace }: Line, typed: string): Promise<string> {
  return findTask(workplace, typed).then(
    ({ task }) => formatRef(task),
    (error: unknown) => (error instanceof Refusal ? typed : Promise.reject(error)),
  );
}

/** A task with a plain id has another name once it is reassigned. */
async function currentRef(line: Line, ref: string | undefined): Promise<string | undefined> {
  const entry = await taskNamed(line, ref);
  return entry ? formatRef(entry.task) : ref;
}

/** Oldest first. A reply that was written before a question was put is no answer to it. */
function askedBefore(heard: Heard, thread: Thread | undefined, askers: Task[]): Task[] {
  const asksOf = (asker: Task): Ask[] => thread?.asks.filter(({ task }) => task === formatRef(asker)) ?? [];
  const askedAt = (asker: Task): number => {
    const posted = asksOf(asker).find(({ kind, settled }) => kind === 'question' && !settled);
    return posted ? timeOfTs(posted.ts) : (parseTime(asker.header.waiting_since ?? '', asker.zone) ?? 0);
  };
  // A thread that a notice began is about that notice's task, though others in the request may be asking too.
  const here = thread?.progress ? askers : askers.filter((asker) => asksOf(asker).length > 0);
  return here.filter((task) => askedAt(task) < timeOfTs(heard.ts)).sort((a, b) => askedAt(a) - askedAt(b));
}

async function decisionsBefore(line: Line, heard: Heard, thread: Thread | undefined): Promise<Ask[]> {
  const open: Ask[] = [];
  for (const ask of thread?.asks ?? []) {
    if (ask.kind !== 'decision' || ask.settled || Number(ask.ts) > Number(heard.ts)) continue;
    if (await openDecision(line, ask.task)) open.push(ask);
  }
  return open;
}

async function telling(line: Line, to: Task, text: string): Promise<{ task: string; text: string; had: number }> {
  const task = formatRef(to);
  return { task, text, had: await timesTold(line, task, text) };
}
