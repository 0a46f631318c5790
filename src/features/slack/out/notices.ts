// Notices go to the thread of the request that they are about, or else begin one in the default channel.

import { unverifiable } from '../../../changes/problems.js';
import { openChanges } from '../../../changes/record.js';
import { requestAbove, taskWithRef } from '../../../engine/find.js';
import { aboutWait, markDelivered, type Notice, pendingNotices } from '../../../engine/notices.js';
import type { Stored } from '../../../queue/records.js';
import { exists } from '../../../sys/read.js';
import { oneLine, paragraphs } from '../../../sys/text.js';
import { headingsOf, requestOf } from '../../../task/format/body.js';
import { phrases as sectionNames } from '../../../task/format/phrases.js';
import { subjectNamed } from '../../../task/problem.js';
import { formatRef } from '../../../task/ref.js';
import { bodyOf, type Task } from '../../../task/task.js';
import type { Slack } from '../context.js';
import type { LoopStep } from '../loop.js';
import { type ButtonValue, type OpenDecision, openDecision, waitsForPerson } from '../tasks.js';
import { phrases, type SlackPhrases } from '../text/phrases.js';
import { type PostedAsk, threadOfTask } from '../threads.js';
import { placeOf } from './change-place.js';
import { buttonsOf, post } from './post.js';

/** The kinds of notice that get buttons. */
const DECISIONS = ['approval', 'budget', 'tasks', 'handoff'];
/** The kinds of wait that are one task's own. A budget is told of once, for all the tasks that it stops. */
const OWN_WAITS = ['answer', 'approval', 'tasks'];

export function noticeSteps(slack: Slack): LoopStep[] {
  return pendingNotices(slack.workplace).map((notice) => ({ key: notice.key, run: () => postNotice(slack, notice) }));
}

async function postNotice(slack: Slack, notice: Stored<Notice>): Promise<void> {
  const { workplace, threads } = slack;
  if (!exists(notice.file)) return;
  // A change is posted from its record, which has what a button needs.
  if (notice.code === 'change.ready' || notice.code === 'change.blocked') return markDelivered(workplace, [notice]);
  const isRed = notice.code === 'change.red';
  const change = isRed
    ? openChanges(workplace.layout).find((one) => unverifiable(one, '').key === notice.key)
    : undefined;
  if (isRed && !change) return markDelivered(workplace, [notice]);
  const place = change && (await placeOf(slack, change));
  if (place?.awaitsReport) return;
  const about = notice.task;
  const subject = subjectNamed(about);
  const task = subject.task && (await taskWithRef(workplace, subject.task))?.task;
  // A task that cannot be read just now may well be waiting still, so its notice is posted.
  if (task && isOutdated(slack, task, notice)) {
    slack.log.info(`Not posted to Slack, since it waits no longer: ${oneLine(notice.text)}`);
    return markDelivered(workplace, [notice]);
  }

  const request = task && (await requestAbove(workplace, task));
  const to = place?.to ?? threadOfTask(request) ?? (request && threads.showingChangeOf(formatRef(request)));
  const thread = to && threads.find(to);
  const language = threads.languageOf(to);
  const words = phrases[language];
  const decision = DECISIONS.includes(notice.kind) ? await openDecision(slack, subject) : undefined;
  const kind = decision ? 'decision' : notice.kind === 'answer' && 'question';
  const hash = decision?.hash;
  const othersAsk = thread?.asks.some((ask) => ask.kind === 'question' && !ask.settled && ask.task !== about) ?? false;
  const outgoing = {
    key: `notice.${notice.key}.${hash}`,
    to,
    language,
    text: kind === 'question' && task ? questionText(task, othersAsk, words) : noticeText(notice, decision, words),
    buttons: about && decision ? buttonsFor({ task: about, hash }, words) : undefined,
  };
  await post(slack, outgoing, async (posted) => {
    const asked: PostedAsk[] = about && kind ? [{ task: about, kind, hash, ts: posted.ts }] : [];
    await threads.update(posted, (before) => ({
      request: before.request ?? (request ? formatRef(request) : kind === 'question' ? about : undefined),
      asks: [...before.asks.filter((ask) => !kind || ask.task !== about), ...asked],
      unread: before.unread || (posted.wasFound && !to),
    }));
    await markDelivered(workplace, [notice]);
    if (posted.wasFound && !to) slack.wake('catch-up');
  });
}

/** A question that has been answered meanwhile is no news. A wait has a remedy; word of a changed text has none. */
function isOutdated(slack: Slack, task: Task, { kind, key, remedy }: Notice): boolean {
  if (!OWN_WAITS.includes(kind) || remedy === undefined) return false;
  return !waitsForPerson(slack, task).some((wait) => aboutWait(task, wait).key === key);
}

/** The frontmatter has the question cut to one line; its section has all of it. */
function questionText(task: Task, othersAsk: boolean, words: SlackPhrases): string {
  const request = requestOf(bodyOf(task));
  const names = Object.values(sectionNames).map(({ question }) => question);
  const heading = headingsOf(request).findLast(({ level, text }) => level === 2 && names.includes(text));
  return paragraphs(
    `❓ **${words.asks(task.assignee)}** (${oneLine(task.title, 80)})`,
    heading ? request.slice(heading.end).trim() : task.header.asked,
    othersAsk ? words.answersInOrder : words.replyToAnswer,
  );
}

function noticeText(notice: Notice, decision: OpenDecision | undefined, words: SlackPhrases): string {
  const { text, remedy } = notice;
  const summary = words.summaryOf(notice);
  if (!decision) return paragraphs(`⚠️ ${paragraphs(summary, text)}`, remedy && `→ ${remedy}`);
  const stakes = notice.kind === 'budget' && words.budgetStakes;
  return paragraphs(`🙋 ${paragraphs(summary, decision.headline)}`, decision.covers, stakes, words.replyToDecide);
}

function buttonsFor(decision: ButtonValue, { approve, reject }: SlackPhrases): object[] {
  return buttonsOf({ approve, reject }, decision);
}
