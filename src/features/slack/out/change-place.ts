// Which thread hears of a change, and whether it may yet.
import { type Change, fileNameOf } from '../../../changes/record.js';
import { requestAbove } from '../../../engine/find.js';
import { formatRef } from '../../../task/ref.js';
import type { Slack } from '../context.js';
import { taskNamed } from '../tasks.js';
import { type ThreadId, threadOfTask } from '../threads.js';
import { hasReport } from './reports.js';

/** There is no thread `to` for a request from elsewhere whose report Slack has not posted by itself. */
export type ChangePlace = { to: ThreadId | undefined; awaitsReport: boolean };

/** It also has the thread follow a request that runs again, so that its progress and its new report get there. */
export async function placeOf(slack: Slack, change: Change): Promise<ChangePlace> {
  const { workplace, threads } = slack;
  const entries = (await Promise.all(change.requests.map((ref) => taskNamed(slack, ref)))).flatMap((one) => one ?? []);
  const requests = await Promise.all(entries.map(({ task }) => requestAbove(workplace, task)));
  const found =
    requests.map(threadOfTask).findLast(Boolean) ??
    threads.all().find(({ changes }) => changes?.[fileNameOf(change)]) ??
    threads.all().findLast(({ reported }) => requests.some((request) => formatRef(request) === reported?.request));
  const to = found && { channel: found.channel, thread: found.thread };

  const thread = to && threads.find(to);
  const own = thread?.progress && entries.find(({ task }) => formatRef(task) === thread.request);
  const isOwed = !!own && (own.state !== 'archive' || !hasReport(thread, own));
  if (isOwed && thread.progress?.final) {
    await threads.update(thread, ({ progress }) => ({ progress: { ...progress, final: false } }));
    slack.wake('progress');
  }
  // Trouble goes back to the request that did the work, which a follow-up may since have come after.
  const rework = entries.find(
    ({ task }) => change.timesSentBack && formatRef(task) === change.request && !task.outcome,
  );
  if (rework && rework !== own && !isOwed && thread?.progress?.final) {
    await threads.update(thread, () => ({ request: change.request, progress: {} }));
    slack.wake('progress');
  }
  const awaitsReport = entries.some((entry) =>
    entry.state === 'archive' ? entry === own && isOwed : entry.task.outcome,
  );
  return { to, awaitsReport };
}
