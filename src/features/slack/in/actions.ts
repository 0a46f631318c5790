// Everything that a message can do: start a request, or call an operation and confirm it in a reply.

import { isSharedId, taskWithRef } from '../../../engine/find.js';
import { notify } from '../../../engine/notices.js';
import { isManager } from '../../../office/role.js';
import { Session } from '../../../ops/base/session.js';
import { answer, approve, reject } from '../../../ops/decide.js';
import { pause, resume } from '../../../ops/pause.js';
import { show } from '../../../ops/show.js';
import { status } from '../../../ops/status.js';
import { amend, retry } from '../../../ops/steer.js';
import { releaseOnce, submitOnce } from '../../../org/submit.js';
import { DeskLost } from '../../../queue/desk.js';
import { locator } from '../../../queue/locate.js';
import { allMessages } from '../../../queue/mail.js';
import { describeActor } from '../../../run/actor.js';
import { Refusal } from '../../../sys/errors.js';
import { cutToBytes, oneLine, paragraphs } from '../../../sys/text.js';
import type { Draft } from '../../../task/create.js';
import { reportOf, requestOf } from '../../../task/format/body.js';
import { plainProblem, problemBehind, subjectNamed } from '../../../task/problem.js';
import { formatRef, parseRef, type TaskRef } from '../../../task/ref.js';
import { bodyOf, ORCHESTRATOR } from '../../../task/task.js';
import type { Slack } from '../context.js';
import { queueReaction, queueReply } from '../out/post.js';
import { type ButtonValue, openDecision, stoppedByBudget, taskNamed } from '../tasks.js';
import { quoted, statusText, treeText } from '../text/to-slack.js';
import { nameOf, THREAD_KEY } from '../threads.js';
import type { ChangeAction } from './change-actions.js';
import { cancelWithMerges, changeStatus, decideChange } from './change-actions.js';
import { type Incoming, recordHandled } from './incoming.js';
import { taskTextOf } from './task-text.js';

/** `had` is how often the task held the text beforehand, by which a repeat sees that it has been added. */
type Addition = { task: string; text: string; had: number };

/** It is stored until it is done, so it names its task by a string. A `nod` is a thumbs-up. */
export type SlackAction =
  | { type: 'say'; text: string }
  | { type: 'nod' | 'help' }
  | { type: 'status'; task?: string }
  | { type: 'pause' | 'resume'; role?: string }
  | { type: 'cancel'; task: string; merging?: string[] }
  | { type: 'retry'; task: string }
  | ChangeAction
  | ({ type: 'approve' | 'reject' } & ButtonValue)
  | ({ type: 'amend' } & Addition)
  | ({ type: 'answer'; question: string; next?: string } & Addition);

export async function perform(slack: Slack, incoming: Incoming, action: SlackAction, isRepeat: boolean): Promise<void> {
  const reply = await replyAfter(slack, incoming, action, isRepeat).catch((error) => refusalText(error, incoming));
  if (reply) await queueReply(slack, incoming, incoming.key, reply);
  slack.wake('progress');
}

/** Does it, and gives the reply, which is empty if there is none. */
async function replyAfter(slack: Slack, incoming: Incoming, action: SlackAction, isRepeat: boolean): Promise<string> {
  const { words } = incoming;
  const session = sessionFor(slack, incoming);
  const wasAdded = async ({ task, text, had }: Addition): Promise<boolean> =>
    isRepeat && (await additionTo(slack, parseRef(task), text)).had > had;
  switch (action.type) {
    case 'say':
      return action.text;
    case 'help':
      return words.help;
    case 'nod':
      await queueReaction(slack, incoming, '+1');
      return '';
    case 'status': {
      if (!action.task) return statusText(await session.call(status, {}), words);
      const { tree, reasons, ...summary } = await session.call(show, { id: action.task });
      return paragraphs(
        treeText(tree ?? { ...summary, subtasks: [] }, words),
        ...reasons,
        ...(await changeStatus(slack, incoming, action.task)),
      );
    }
    case 'pause':
      await session.call(pause, { role: action.role });
      return action.role ? `${action.role}: ${words.paused}` : words.paused;
    case 'resume':
      return (await session.call(resume, { role: action.role })).lifted.length > 0 ? words.resumed : words.notPaused;
    case 'cancel':
      return cancelWithMerges(slack, incoming, session, action.task, action.merging ?? []);
    case 'merge':
    case 'discard':
      return decideChange(slack, incoming, session, action);
    case 'retry': {
      const { title } = await session.call(retry, { id: action.task });
      for (const thread of slack.threads.all().filter(({ request }) => request === action.task))
        await slack.threads.update(thread, ({ progress }) => ({ progress: progress && { ...progress, final: false } }));
      const stopped = await stoppedByBudget(slack, await taskNamed(slack, action.task));
      return paragraphs(`${words.retrying}: ${title}`, stopped && words.outOfBudget);
    }
    case 'approve': {
      if (await askAgainIfChanged(slack, action)) return words.changed;
      const { title } = await session.call(approve, { id: action.task, hash: action.hash });
      await settleAsks(slack, incoming, action.task);
      return `${words.approved}: ${title}`;
    }
    case 'reject': {
      const { title } = await session.call(reject, { id: action.task });
      await settleAsks(slack, incoming, action.task);
      return `${words.rejected}: ${title}`;
    }
    case 'amend':
      if (!(await wasAdded(action))) await session.call(amend, { id: action.task, text: action.text });
      return words.amended;
    case 'answer': {
      if (!(await wasAdded(action))) await session.call(answer, { id: action.task, text: action.text });
      await settleAsks(slack, incoming, action.task);
      const next = action.next && paragraphs(words.nextQuestion, quoted(action.next));
      return paragraphs(words.answered, quoted(oneLine(action.question)), next);
    }
  }
}

/** A refusal is the answer. Any other failure is thrown on, so that the message is read again. */
function refusalText(error: unknown, { words }: Incoming): string {
  if (!(error instanceof Refusal) || error instanceof DeskLost) throw error;
  return `⚠️ ${words.refusal(problemBehind(error))}`;
}

function sessionFor({ workplace, features }: Slack, { user }: Incoming): Session {
  const via = `slack ${user}`;
  return new Session({ workplace, features, via, actor: { kind: 'person', via } });
}

/** Counts the text in the task as it is now, and in the messages that its owner has yet to act on. */
export async function additionTo({ workplace }: Slack, ref: TaskRef, text: string): Promise<Addition> {
  const mail = allMessages(workplace.layout).filter(
    ({ task: id, name, event }) => formatRef({ id, name }) === formatRef(ref) && 'text' in event && event.text === text,
  );
  const task = (await taskWithRef(workplace, ref))?.task;
  const unread = mail.filter((message) => !task?.header.messages_read?.includes(message.id));
  const inBody = (task?.document.body.replaceAll('\r\n', '\n') ?? '').split(text).length - 1;
  return { task: formatRef(ref), text, had: unread.length + inBody };
}

function settleAsks(slack: Slack, incoming: Incoming, task: string): Promise<void> {
  return slack.threads.update(incoming, ({ asks }) => ({
    asks: asks.map((ask) => (ask.task === task ? { ...ask, settled: true } : ask)),
  }));
}

/** The old buttons can never approve the new text, so it is shown with new ones. */
async function askAgainIfChanged(slack: Slack, { task, hash }: ButtonValue): Promise<boolean> {
  const subject = subjectNamed(task);
  const open = hash === undefined ? undefined : await openDecision(slack, subject);
  if (!open || open.hash === hash) return false;
  const asks = slack.threads.all().flatMap(({ asks }) => asks);
  if (asks.some((ask) => ask.hash === open.hash && ask.task === task)) return true;
  const key = `changed.${task}.${open.hash}`;
  await notify(slack.workplace, plainProblem('approval.changed', subject, { text: open.headline }, { key }));
  return true;
}

const EARLIER_REQUEST_BYTES = 8 * 1024;

/** Makes exactly one task of the message. Gives an action only if that is refused: to say why. */
export async function startRequest(slack: Slack, incoming: Incoming): Promise<SlackAction | undefined> {
  const draft = await draftOf(slack, incoming);
  let id: string;
  try {
    id = await submitOnce(slack.workplace, incoming.key, () => draft, byOf(slack, incoming));
  } catch (error) {
    return { type: 'say', text: refusalText(error, incoming) };
  }
  await tieToThread(slack, incoming, id);
  return undefined;
}

/** For a message whose key was claimed by a process that got no further. */
export async function finishRequest(slack: Slack, incoming: Incoming, directory: string): Promise<void> {
  await tieToThread(slack, incoming, await releaseOnce(slack.workplace, directory, byOf(slack, incoming)));
}

async function draftOf(slack: Slack, incoming: Incoming): Promise<Draft> {
  const { queue, office } = slack.workplace;
  const earlier = (await taskNamed(slack, slack.threads.find(incoming)?.request))?.task;
  const { text, firstLine } = await taskTextOf(slack, incoming);
  // `continues` takes an id, and would bring in every task that shares it. The report is quoted instead.
  const isShared = earlier && isSharedId(locator(queue), earlier.id);
  const quote = (part: string): string => quoted(cutToBytes(part.trim(), EARLIER_REQUEST_BYTES));
  const context =
    earlier && paragraphs(quote(requestOf(bodyOf(earlier))), isShared && quote(reportOf(bodyOf(earlier))));
  return {
    // The manager who had the earlier request still has its conversation.
    assignee: earlier && isManager(office.findRole(earlier.assignee)) ? earlier.assignee : ORCHESTRATOR,
    from: 'slack',
    title: oneLine(firstLine ?? incoming.files[0]?.name ?? (incoming.text || 'Slack'), 100),
    body: paragraphs(text, context && incoming.words.earlierRequest, context),
    continues: isShared ? undefined : earlier?.id,
    extra: { [THREAD_KEY]: nameOf(incoming) },
  };
}

/** The thread is written last: once it lists the message, nothing is left to do for it. */
async function tieToThread(slack: Slack, incoming: Incoming, id: string): Promise<void> {
  await queueReaction(slack, incoming, 'eyes');
  await slack.threads.update(incoming, (thread) => ({
    ...recordHandled(thread, incoming),
    request: id,
    askedAt: incoming.ts,
    language: incoming.language,
    progress: {},
  }));
  slack.wake('progress');
}

const byOf = (slack: Slack, incoming: Incoming): string => describeActor(sessionFor(slack, incoming).actor);
