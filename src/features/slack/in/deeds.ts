// Everything that a message can do besides starting a request. Each is an operation, and a reply that confirms it.

import { notify } from '../../../engine/notices.js';
import { amend } from '../../../ops/amend.js';
import { answer } from '../../../ops/answer.js';
import { approve } from '../../../ops/approve.js';
import type { Session } from '../../../ops/base/session.js';
import { cancel } from '../../../ops/cancel.js';
import { pause } from '../../../ops/pause.js';
import { reject } from '../../../ops/reject.js';
import { resume } from '../../../ops/resume.js';
import { retry } from '../../../ops/retry.js';
import { show } from '../../../ops/show.js';
import { status } from '../../../ops/status.js';
import { DeskLost } from '../../../queue/desk.js';
import { allMessages } from '../../../queue/mail.js';
import { Refusal } from '../../../sys/errors.js';
import { oneLine } from '../../../sys/text.js';
import { plainProblem, problemBehind, subjectNamed } from '../../../task/problem.js';
import { formatRef } from '../../../task/ref.js';
import { type Decision, openDecision } from '../decisions.js';
import { type Line, sessionFor } from '../line.js';
import { queueReaction, queueReply } from '../out/outbox.js';
import { parkedByBudget, taskNamed } from '../tasks.js';
import { phrases, type SlackPhrases } from '../text/phrases.js';
import { quoted } from '../text/to-slack.js';
import { paragraphs, statusText, treeText } from '../text/views.js';
import type { Heard } from './heard.js';

/** `had` is how often the task held the text beforehand, by which a repeat sees that it has been added. */
type Telling = { task: string; text: string; had: number };

type Details = {
  say: { text: string };
  nod: object;
  help: object;
  status: { task?: string };
  pause: { role?: string };
  resume: { role?: string };
  cancel: { task: string };
  retry: { task: string };
  approve: Decision;
  reject: Decision;
  amend: Telling;
  answer: Telling & { question: string; next?: string };
};

export type Deed = { [Type in keyof Details]: { type: Type } & Details[Type] }[keyof Details];

type Scene = { line: Line; heard: Heard; session: Session; words: SlackPhrases; isRepeat: boolean };

/** Each gives the reply, if there is one. */
const performers: { [Type in keyof Details]: (scene: Scene, deed: Details[Type]) => Promise<string | undefined> } = {
  say: async (_scene, { text }) => text,

  help: async ({ words }) => words.help,

  async nod({ line, heard }) {
    await queueReaction(line, { channel: heard.channel, timestamp: heard.ts, name: '+1' });
    return undefined;
  },

  async status({ session, words }, { task }) {
    if (!task) return statusText(await session.call(status, {}), words);
    const { tree, reasons, ...summary } = await session.call(show, { id: task });
    return paragraphs(treeText(tree ?? { ...summary, subtasks: [] }, words), ...reasons);
  },

  async pause({ session, words }, { role }) {
    await session.call(pause, { role });
    return role ? `${role}: ${words.paused}` : words.paused;
  },

  async resume({ session, words }, { role }) {
    return (await session.call(resume, { role })).lifted.length > 0 ? words.resumed : words.notPaused;
  },

  async cancel({ session, words }, { task }) {
    return `${words.cancelling}: ${(await session.call(cancel, { id: task })).title}`;
  },

  async retry({ line, session, words }, { task }) {
    const { title } = await session.call(retry, { id: task });
    for (const thread of line.threads.all().filter(({ request }) => request === task)) {
      await line.threads.update(thread, ({ progress }) => ({ progress: progress && { ...progress, final: false } }));
    }
    return paragraphs(`${words.retrying}: ${title}`, (await parkedByBudget(line, task)) && words.outOfBudget);
  },

  async approve(scene, { task, hash }) {
    if (await askAgainIfChanged(scene.line, { task, hash })) return scene.words.changed;
    const { title } = await scene.session.call(approve, { id: task, hash });
    await settleAsks(scene, task);
    return `${scene.words.approved}: ${title}`;
  },

  async reject(scene, { task }) {
    const { title } = await scene.session.call(reject, { id: task });
    await settleAsks(scene, task);
    return `${scene.words.rejected}: ${title}`;
  },

  async amend(scene, deed) {
    if (!(await wasTold(scene, deed))) await scene.session.call(amend, { id: deed.task, text: deed.text });
    return scene.words.amended;
  },

  async answer(scene, deed) {
    const { words, session } = scene;
    if (!(await wasTold(scene, deed))) await session.call(answer, { id: deed.task, text: deed.text });
    await settleAsks(scene, deed.task);
    const next = deed.next && paragraphs(words.nextQuestion, quoted(deed.next));
    return paragraphs(words.answered, quoted(oneLine(deed.question)), next);
  },
};

export async function perform(line: Line, heard: Heard, deed: Deed, isRepeat: boolean): Promise<void> {
  const { key, channel, thread, ts, language, user } = heard;
  const scene = { line, heard, isRepeat, session: sessionFor(line, user), words: phrases[language] };
  const text = await performers[deed.type](scene, deed as never).catch((error: unknown) => refusalText(error, heard));
  if (text) await queueReply(line, ts, { key, to: { channel, thread }, text, language });
  line.wake('progress');
}

/** A refusal is the answer. Any other failure is thrown on, so that the message is read again. */
export function refusalText(error: unknown, { language }: Heard): string {
  if (!(error instanceof Refusal) || error instanceof DeskLost) throw error;
  return `⚠️ ${phrases[language].refusal(problemBehind(error))}`;
}

/** Counts the text in the task, and in the messages that its owner has yet to act on. */
export async function timesTold(line: Line, ref: string, text: string): Promise<number> {
  const mail = allMessages(line.workplace.layout).filter(
    ({ task: id, name, event }) => formatRef({ id, name }) === ref && 'text' in event && event.text === text,
  );
  const task = (await taskNamed(line, ref))?.task;
  const unread = mail.filter((message) => !task?.header.messages_read?.includes(message.id));
  return unread.length + (task?.document.body.replaceAll('\r\n', '\n') ?? '').split(text).length - 1;
}

async function wasTold({ line, isRepeat }: Scene, { task, text, had }: Telling): Promise<boolean> {
  return isRepeat && (await timesTold(line, task, text)) > had;
}

function settleAsks({ line, heard }: Scene, task: string): Promise<void> {
  return line.threads.update(heard, ({ asks }) => ({
    asks: asks.map((ask) => (ask.task === task ? { ...ask, settled: true } : ask)),
  }));
}

/** The old buttons can never approve the new text, so it is shown with new ones. */
async function askAgainIfChanged(line: Line, { task, hash }: Decision): Promise<boolean> {
  const open = hash === undefined ? undefined : await openDecision(line, task);
  if (!open || open.hash === hash) return false;
  const isShown = line.threads
    .all()
    .some(({ asks }) => asks.some((ask) => ask.hash === open.hash && ask.task === task));
  const key = `changed.${task}.${open.hash}`;
  if (!isShown)
    await notify(
      line.workplace,
      plainProblem('approval.changed', subjectNamed(task), { text: open.headline }, { key }),
    );
  return true;
}
