// A finished request is reported, and archived only once Slack has confirmed the report.
import { reportFor } from '../../../ops/base/views.js';
import { archiveRequest, type FinishedRequest, finishedRequests } from '../../../org/requests.js';
import type { GoodEntry } from '../../../queue/entry.js';
import { writeRecord } from '../../../queue/records.js';
import { MINUTE } from '../../../sys/clock.js';
import { digest } from '../../../sys/random.js';
import { readJson, stat, versionOf } from '../../../sys/read.js';
import { remove } from '../../../sys/write.js';
import { formatRef } from '../../../task/ref.js';
import { type Line, statePath } from '../line.js';
import type { Errand } from '../loop.js';
import { phrases, type SlackPhrases } from '../text/phrases.js';
import { atMost, paragraphs, taskLine } from '../text/views.js';
import { nameOf, threadOfTask } from '../threads.js';
import { post } from './post.js';

const MOST_POSTED_SINGLY = 10;
const ARCHIVE_AT_ONCE = 32;

export function reportErrands(line: Line): Errand[] {
  const finished = finishedRequests(line.workplace);
  const backlog = new Set(backlogAmong(line, finished));
  const singly = finished
    .filter((request) => !backlog.has(request))
    .map((request) => ({
      key: keyOf(request.entry),
      async run() {
        if (isUnchanged(request.entry)) await postReport(line, request.entry, () => archive(line, [request]));
      },
    }));
  return backlog.size > 0 ? [...singly, { key: 'backlog', run: () => postBacklog(line, [...backlog]) }] : singly;
}

export async function postReport(line: Line, entry: GoodEntry, settle?: () => Promise<void>): Promise<void> {
  const ref = formatRef(entry.task);
  const to = threadOfTask(entry.task);
  const language = (to && line.threads.find(to)?.language) ?? line.workplace.office.company.wording;
  const letter = { key: keyOf(entry), to, language, text: reportText(entry, phrases[language]) };
  await post(line, letter, async (posted) => {
    // Its own thread must know of a report that went to the default channel, or it would still be owed there.
    for (const place of to && nameOf(to) !== nameOf(posted) ? [to, posted] : [posted]) {
      await line.threads.update(place, ({ request = ref, progress, reported, unread }) => ({
        request,
        reported: request === ref ? { request, ts: posted.ts } : reported,
        progress: progress && { ...progress, final: false },
        unread: unread || (posted.wasFound && !to),
      }));
    }
    await settle?.();
    if (posted.wasFound && !to) line.wake('catch-up');
    line.wake('progress');
  });
}

const backlogFileOf = ({ workplace }: Line): string => statePath(workplace.layout, 'backlog.json');

/** The requests for one summary. They are written down before it is posted, so that a repeat is the same summary. */
function backlogAmong(line: Line, finished: FinishedRequest[]): FinishedRequest[] {
  const chosen = new Set(readJson<Backlog>(backlogFileOf(line))?.reports);
  const unsettled = chosen.size > 0 ? finished.filter(({ entry }) => chosen.has(keyOf(entry))) : [];
  if (unsettled.length > 0) return unsettled;
  remove(backlogFileOf(line));
  const awayUntil = Math.max(performance.timeOrigin, line.connectedAt - MINUTE);
  const missed = finished.filter(({ entry }) => entry.stats.ctimeMs < awayUntil && !threadOfTask(entry.task));
  return missed.length > MOST_POSTED_SINGLY ? missed : [];
}

type Backlog = { reports: string[] };

async function postBacklog(line: Line, requests: FinishedRequest[]): Promise<void> {
  const { office, queue } = line.workplace;
  const file = backlogFileOf(line);
  const entries = requests.map(({ entry }) => entry);
  const backlog = readJson<Backlog>(file) ?? { reports: entries.map(keyOf) };
  await writeRecord(queue, file, JSON.stringify(backlog));
  const language = office.company.wording;
  const words = phrases[language];
  const wentWell = ({ task }: GoodEntry): number => Number(task.outcome === 'succeeded');
  const lines = entries
    .toSorted((a, b) => wentWell(a) - wentWell(b))
    .map((entry) => `- ${taskLine(reportFor(entry), words)}`);
  const letter = {
    key: `backlog.${digest(backlog.reports.join())}`,
    language,
    text: paragraphs(words.backlog(entries.length), atMost(lines, words), words.attached),
    attachment: entries.map((entry) => `# ${formatRef(entry.task)}\n\n${reportText(entry, words)}\n`).join('\n'),
  };
  await post(line, letter, () => archive(line, requests));
  remove(file);
}

/** One that has run again meanwhile has another report, which is still owed. */
async function archive({ workplace, api }: Line, requests: FinishedRequest[]): Promise<void> {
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

/** Each run of a task has a key of its own, since each rewrite leaves another `take`. */
function keyOf({ task, name }: GoodEntry): string {
  return `report.${name}.${task.header.take ?? digest(task.document.body)}`;
}

function isUnchanged({ path, stats }: GoodEntry): boolean {
  const now = stat(path);
  return now !== undefined && versionOf(now) === versionOf(stats);
}
