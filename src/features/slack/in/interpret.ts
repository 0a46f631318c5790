// What a message means, given its thread. Nothing here changes a task.

import { findTask } from '../../../engine/find.js';
import type { GoodEntry } from '../../../queue/entry.js';
import { Refusal } from '../../../sys/errors.js';
import { paragraphs } from '../../../sys/text.js';
import { parseTime } from '../../../sys/zone.js';
import { subjectNamed } from '../../../task/problem.js';
import { formatRef } from '../../../task/ref.js';
import type { Task } from '../../../task/task.js';
import type { Slack } from '../context.js';
import { askersIn, openDecision, stoppedByBudget, taskNamed } from '../tasks.js';
import { commandIn, isCourtesy, type TypedCommand } from '../text/intent.js';
import type { PostedAsk, Thread } from '../threads.js';
import { additionTo, type SlackAction } from './actions.js';
import { mergingIn, typedDecision } from './change-actions.js';
import type { Incoming } from './incoming.js';
import { timeOfTs } from './message.js';
import { taskTextOf } from './task-text.js';

/** Undefined for talk that is not meant for the office. */
export async function interpret(slack: Slack, incoming: Incoming): Promise<SlackAction | 'request' | undefined> {
  const thread = slack.threads.find(incoming);
  const request = await taskNamed(slack, thread?.request);
  if (incoming.isAside) {
    // It may have been meant for the request after all, which must not then wait in silence.
    const isOpen = request ? !request.task.outcome : thread?.asks.some(({ settled }) => !settled);
    return isOpen ? { type: 'say', text: incoming.words.aside } : undefined;
  }
  const isOnlyText = incoming.files.length + incoming.shared.length + incoming.unreadable.length === 0;
  const askers = thread && request && !request.task.outcome ? await askersIn(slack, request) : [];
  const [asker, nextAsker] = askedBefore(incoming, thread, askers);

  const command = isOnlyText ? commandIn(incoming.text, (name) => slack.workplace.office.hasRole(name)) : undefined;
  const commanded = command && (await actionFor(slack, incoming, request, command, asker !== undefined));
  if (commanded) return commanded;
  if (isOnlyText && incoming.text === '') {
    // A bare mention under someone's message points to that message.
    const isPointing = incoming.ts !== incoming.thread && !thread;
    return incoming.isAddressed ? (isPointing ? 'request' : { type: 'help' }) : undefined;
  }
  if (asker) {
    const addition = await additionTo(slack, asker, (await taskTextOf(slack, incoming)).text);
    return { type: 'answer', ...addition, question: asker.header.asked ?? '', next: nextAsker?.header.asked };
  }
  if (isOnlyText && isCourtesy(incoming.text)) return incoming.isAddressed ? { type: 'nod' } : undefined;
  if (request && !request.task.outcome) {
    return { type: 'amend', ...(await additionTo(slack, request.task, (await taskTextOf(slack, incoming)).text)) };
  }
  // Written before the report was there to read, it was meant as a correction, and must not be lost.
  const reportedAt = thread?.reported?.request === thread?.request ? thread?.reported?.ts : undefined;
  const wasCalledOff = request?.task.outcome === 'cancelled' || request?.task.outcome === 'rejected';
  const isLate = request && !wasCalledOff && thread?.progress && Number(incoming.ts) < Number(reportedAt ?? Infinity);
  return incoming.isAddressed || isLate ? 'request' : undefined;
}

export async function interpretEdit(slack: Slack, incoming: Incoming): Promise<SlackAction | undefined> {
  const { words } = incoming;
  const request = await taskNamed(slack, slack.threads.find(incoming)?.request);
  if (!request || incoming.text === '') return undefined;
  if (request.task.outcome) return { type: 'say', text: words.editTooLate };
  const { text } = await taskTextOf(slack, incoming);
  return { type: 'amend', ...(await additionTo(slack, request.task, paragraphs(words.edited, text))) };
}

/** Undefined where the words are better taken as ordinary text, as "yes" is after a question. */
async function actionFor(
  slack: Slack,
  incoming: Incoming,
  request: GoodEntry | undefined,
  { verb, argument }: TypedCommand,
  isAsked: boolean,
): Promise<SlackAction | undefined> {
  const { words } = incoming;
  const thread = slack.threads.find(incoming);
  const isPauseOrResume = verb === 'pause' || verb === 'resume';
  // A task with a plain id has another name once it is reassigned.
  const current = request ? formatRef(request.task) : thread?.request;
  const task = argument && !isPauseOrResume ? await refTyped(slack, argument) : current;
  if (verb === 'help') return { type: verb };
  if (verb === 'status') return { type: verb, task };
  if (isAsked && !argument && ['yes', 'no', 'retry', 'resume', 'merge', 'discard'].includes(verb)) return undefined;
  if (isPauseOrResume) return { type: verb, role: argument };
  if (verb === 'merge' || verb === 'discard') return typedDecision(slack, incoming, verb, argument && task);
  if (verb === 'cancel' && task && !argument) return { type: verb, task, merging: mergingIn(slack, incoming) };
  if (verb === 'cancel' || verb === 'retry')
    return task ? { type: verb, task } : { type: 'say', text: words.whichRequest };

  const type = verb === 'approve' || verb === 'yes' ? 'approve' : 'reject';
  if (argument && task) {
    const shown = slack.threads.all().flatMap(({ asks }) => asks.filter((ask) => ask.task === task && !ask.settled));
    return { type, task, hash: shown.at(-1)?.hash };
  }
  const [decision, ...others] = await decisionsBefore(slack, incoming, thread);
  if (others.length > 0) return { type: 'say', text: words.whichDecision };
  if (decision) return { type, task: decision.task, hash: decision.hash };
  // Outside any request, a bare "yes" would set an agent to work on that one word.
  if (verb !== type) return task || isCourtesy(incoming.text) ? undefined : { type: 'say', text: words.noDecision };
  if (isAsked) return undefined;
  const stopped = await stoppedByBudget(slack, request);
  if (stopped) return { type, task: formatRef(stopped) };
  const hasOffer = Object.values(thread?.changes ?? {}).some(({ offer }) => offer?.text);
  return { type: 'say', text: hasOffer ? words.change.replyToDecide : words.noDecision };
}

/** Text that names no one task is left for the operation to refuse, with its reason. */
function refTyped({ workplace }: Slack, typed: string): Promise<string> {
  return findTask(workplace, typed).then(
    ({ task }) => formatRef(task),
    (error: unknown) => (error instanceof Refusal ? typed : Promise.reject(error)),
  );
}

/** Oldest first. A reply that was written before a question was put is no answer to it. */
function askedBefore(incoming: Incoming, thread: Thread | undefined, askers: Task[]): Task[] {
  const asksOf = (asker: Task): PostedAsk[] => thread?.asks.filter(({ task }) => task === formatRef(asker)) ?? [];
  const askedAt = (asker: Task): number => {
    const posted = asksOf(asker).find(({ kind, settled }) => kind === 'question' && !settled);
    return posted ? timeOfTs(posted.ts) : (parseTime(asker.header.waiting_since ?? '', asker.zone) ?? 0);
  };
  // A thread that a notice began is about that notice's task, though others in the request may be asking too.
  const here = thread?.progress ? askers : askers.filter((asker) => asksOf(asker).length > 0);
  return here.filter((task) => askedAt(task) < timeOfTs(incoming.ts)).sort((a, b) => askedAt(a) - askedAt(b));
}

async function decisionsBefore(slack: Slack, incoming: Incoming, thread: Thread | undefined): Promise<PostedAsk[]> {
  const open: PostedAsk[] = [];
  for (const ask of thread?.asks ?? []) {
    if (ask.kind !== 'decision' || ask.settled || Number(ask.ts) > Number(incoming.ts)) continue;
    if (await openDecision(slack, subjectNamed(ask.task))) open.push(ask);
  }
  return open;
}
