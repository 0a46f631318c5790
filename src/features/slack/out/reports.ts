// A request's progress and its report. It is archived only once Slack has confirmed the report.

import { reportFor, treeOf } from '../../../ops/base/views.js';
import { archiveRequest, type FinishedRequest, finishedRequests } from '../../../org/requests.js';
import { type GoodEntry, isGood } from '../../../queue/entry.js';
import { type Locator, locator } from '../../../queue/locate.js';
import { MINUTE } from '../../../sys/clock.js';
import { digest } from '../../../sys/random.js';
import { readJson, stat, versionOf } from '../../../sys/read.js';
import { paragraphs } from '../../../sys/text.js';
import { remove } from '../../../sys/write.js';
import { formatRef } from '../../../task/ref.js';
import { ignoreRefusal } from '../api.js';
import type { Slack } from '../context.js';
import type { LoopStep } from '../loop.js';
import { taskNamed } from '../tasks.js';
import { phrases, type SlackPhrases } from '../text/phrases.js';
import { atMost, inert, split, taskLine, treeText } from '../text/to-slack.js';
import { nameOf, saveState, statePath, type Thread, type ThreadId, threadOfTask } from '../threads.js';
import { post } from './post.js';

const MOST_POSTED_SINGLY = 10;
const ARCHIVE_AT_ONCE = 32;
const BACKLOG_FILE = 'backlog.json';

export function reportSteps(slack: Slack): LoopStep[] {
  const finished = finishedRequests(slack.workplace);
  const backlog = new Set(backlogAmong(slack, finished));
  const singly = finished
    .filter((request) => !backlog.has(request))
    .map((request) => ({
      key: keyOf(request.entry),
      async run() {
        if (isUnchanged(request.entry)) await postReport(slack, request.entry, () => archive(slack, [request]));
      },
    }));
  return backlog.size > 0 ? [...singly, { key: 'backlog', run: () => postBacklog(slack, [...backlog]) }] : singly;
}

async function postReport(slack: Slack, entry: GoodEntry, settle?: () => Promise<void>): Promise<void> {
  const ref = formatRef(entry.task);
  const to = threadOfTask(entry.task) ?? slack.threads.showingChangeOf(ref);
  const language = slack.threads.languageOf(to);
  const outgoing = { key: keyOf(entry), to, language, text: reportText(entry, phrases[language]) };
  await post(slack, outgoing, async (posted) => {
    // Its own thread must know of a report that went to the default channel, or it would still be owed there.
    for (const place of to && nameOf(to) !== nameOf(posted) ? [to, posted] : [posted]) {
      await slack.threads.update(place, ({ request = ref, progress, reported, unread }) => ({
        request,
        reported: request === ref ? { request, ts: posted.ts, run: runOf(entry) } : reported,
        progress: progress && { ...progress, final: false },
        unread: unread || (posted.wasFound && !to),
      }));
    }
    await settle?.();
    if (posted.wasFound && !to) slack.wake('catch-up');
    for (const loop of ['progress', 'changes', 'notices'] as const) slack.wake(loop);
  });
}

/** The requests for one summary. They are written down before it is posted, so that a repeat is the same summary. */
function backlogAmong(slack: Slack, finished: FinishedRequest[]): FinishedRequest[] {
  const file = statePath(slack.workplace, BACKLOG_FILE);
  const chosen = new Set(readJson<Backlog>(file)?.reports);
  const unsettled = chosen.size > 0 ? finished.filter(({ entry }) => chosen.has(keyOf(entry))) : [];
  if (unsettled.length > 0) return unsettled;
  remove(file);
  const awayUntil = Math.max(performance.timeOrigin, slack.connectedAt - MINUTE);
  const missed = finished.filter(({ entry }) => entry.stats.ctimeMs < awayUntil && !threadOfTask(entry.task));
  return missed.length > MOST_POSTED_SINGLY ? missed : [];
}

type Backlog = { reports: string[] };

async function postBacklog(slack: Slack, requests: FinishedRequest[]): Promise<void> {
  const file = statePath(slack.workplace, BACKLOG_FILE);
  const entries = requests.map(({ entry }) => entry);
  const backlog = readJson<Backlog>(file) ?? { reports: entries.map(keyOf) };
  await saveState(slack.workplace, BACKLOG_FILE, backlog);
  const language = slack.workplace.office.company.wording;
  const words = phrases[language];
  const wentWell = ({ task }: GoodEntry): number => Number(task.outcome === 'succeeded');
  const lines = entries
    .toSorted((a, b) => wentWell(a) - wentWell(b))
    .map((entry) => `- ${taskLine(reportFor(entry), words)}`);
  const outgoing = {
    key: `backlog.${digest(backlog.reports.join())}`,
    language,
    text: paragraphs(words.backlog(entries.length), atMost(lines, words), words.attached),
    attachment: entries.map((entry) => `# ${formatRef(entry.task)}\n\n${reportText(entry, words)}\n`).join('\n'),
  };
  await post(slack, outgoing, () => archive(slack, requests));
  remove(file);
  slack.wake('changes');
}

/** One that has run again meanwhile has another report, which is still owed. */
async function archive({ workplace, api }: Slack, requests: FinishedRequest[]): Promise<void> {
  for (let start = 0; start < requests.length; start += ARCHIVE_AT_ONCE) {
    api.signal.throwIfAborted();
    const some = requests.slice(start, start + ARCHIVE_AT_ONCE).filter(({ entry }) => isUnchanged(entry));
    await Promise.all(some.map((request) => archiveRequest(workplace, request, 'slack')));
  }
}

function reportText(entry: GoodEntry, words: SlackPhrases): string {
  const report = reportFor(entry);
  return paragraphs(taskLine(report, words), report.report);
}

/** Each run of a task has a key of its own, since each leaves another `take` in the frontmatter. */
function keyOf({ task, name }: GoodEntry): string {
  return `report.${name}.${task.header.take ?? digest(task.document.body)}`;
}

/** Unlike `take`, this is the same once the task is archived. */
const runOf = ({ task }: GoodEntry): string => digest(`${task.header.started_at} ${task.document.body}`);

/** Whether the thread has the report of the request's latest run. Version 0.1.0 did not record which run. */
export function hasReport(thread: Thread | undefined, entry: GoodEntry): boolean {
  const { request, run = runOf(entry) } = thread?.reported ?? {};
  return request === thread?.request && run === runOf(entry);
}

function isUnchanged({ path, stats }: GoodEntry): boolean {
  const now = stat(path);
  return now !== undefined && versionOf(now) === versionOf(stats);
}

/** One message in each request's thread shows its tree, and is edited in place. */
export function progressSteps(slack: Slack): LoopStep[] {
  const locate = locator(slack.workplace.queue);
  return slack.threads
    .all()
    .filter(({ progress }) => progress && !progress.final)
    .map((thread) => ({ key: nameOf(thread), run: () => showProgress(slack, thread, locate) }));
}

async function showProgress(slack: Slack, place: ThreadId, locate: Locator): Promise<void> {
  const thread = slack.threads.find(place);
  if (!thread?.request || !thread.progress) return;
  const { request, language, progress } = thread;
  const save = (change: Thread['progress']): Promise<void> =>
    slack.threads.update(place, (now) => (now.request === request ? { progress: { ...now.progress, ...change } } : {}));
  const entry = locate(request).found.find(isGood) ?? (await taskNamed(slack, request));
  if (!entry) return;
  const [text = ''] = split(treeText(treeOf(slack.workplace, entry, locate), phrases[language]), 1).pieces;
  const shown = digest(text);

  if (progress.ts && progress.shown !== shown) {
    const markdown_text = inert(slack.api.withoutTokens(text));
    // A message that Slack will not change, perhaps because it was deleted, is not worth more tries.
    await slack.api
      .call('chat.update', { channel: place.channel, ts: progress.ts, markdown_text })
      .catch(ignoreRefusal);
    await save({ shown });
  } else if (!progress.ts && !entry.task.outcome) {
    await post(slack, { key: `progress.${request}`, to: place, text, language }, ({ ts, wasFound }) =>
      save({ ts, shown: wasFound ? undefined : shown }),
    );
    slack.wake('progress');
  }
  if (entry.state !== 'archive') return;
  // `intray report` has filed it, but the person who asked here is still owed the report.
  if (!hasReport(slack.threads.find(place), entry)) await postReport(slack, entry);
  await save({ final: true });
}
