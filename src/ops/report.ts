import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import { markDelivered, type Notice, pendingNotices } from '../engine/notices.js';
import { problemsIn } from '../org/patrol/patrol.js';
import { backlogOf, survey } from '../org/patrol/survey.js';
import { archiveRequest, finishedRequests, managerAwaiting, passUp } from '../org/requests.js';
import { isGood, readEntries } from '../queue/entry.js';
import { Refusal } from '../sys/errors.js';
import { say } from '../sys/terminal.js';
import { plural } from '../sys/text.js';
import { problemsOfFeatures } from './base/feature.js';
import { operation, people, toggle, words } from './base/operation.js';
import { reportFor, stateCell, summaryOf, type TaskReport, type TaskSummary } from './base/views.js';

export type Reported = { requests: (TaskReport & { subtasks: TaskSummary[] })[]; notices: Notice[] };

/** Notices with these keys are about something that lasts until it is dealt with. */
const PASSING = /^(wait|cycle|stall|no-daemon|bad-file|settings|change\.ready|change\.blocked)\./;

/** Enough at once for their syncs to be shared. */
const ARCHIVE_AT_ONCE = 32;

export const report = operation({
  name: 'report',
  summary: 'Give the finished requests and any notices, then archive those requests',
  input: v.strictObject({
    id: v.optional(words('only this request')),
    keep: toggle('leave them in done/, to be reported again'),
  }),
  allowed: people,
  async run({ workplace, features, by, say, afterDelivery }, { id, keep }): Promise<Reported> {
    const only = id && (await findTask(workplace, id)).name;
    const done = readEntries(workplace.queue, 'done').filter(isGood);
    const requests = finishedRequests(workplace, done).filter(({ entry }) => !only || entry.name === only);
    if (only && requests.length === 0)
      throw new Refusal(`${id} is not a finished request that has yet to be reported.`);
    const notices = only ? [] : pendingNotices(workplace);
    const current =
      notices.length > 0
        ? [...problemsIn(survey(workplace, backlogOf(workplace))), ...(await problemsOfFeatures(features, workplace))]
        : [];
    const standing = new Set(current.map(({ key }) => key));
    afterDelivery(async () => {
      if (keep) return;
      await markDelivered(workplace, notices);
      for (let start = 0; start < requests.length; start += ARCHIVE_AT_ONCE) {
        await Promise.all(
          requests.slice(start, start + ARCHIVE_AT_ONCE).map((request) => archiveRequest(workplace, request, by)),
        );
      }
      for (const entry of done) {
        const manager = managerAwaiting(workplace, entry.task);
        if (manager) say(`"${entry.task.title}" goes to ${manager} first.`);
        if (manager) await passUp(workplace, entry, manager);
      }
    });
    return {
      requests: requests.map(({ entry, subtasks }) => ({ ...reportFor(entry), subtasks: subtasks.map(summaryOf) })),
      // What has been dealt with meanwhile is no news.
      notices: notices
        .filter(({ key }) => !PASSING.test(key) || standing.has(key))
        .map(({ file: _, ...notice }) => notice),
    };
  },
  cli: {
    args: ['id'],
    examples: ['intray report', 'intray report k3f9q2', 'intray report --keep --json'],
    print({ requests, notices }, page) {
      if (requests.length + notices.length === 0) return say('Nothing to report.');
      for (const request of requests) {
        const helped = request.subtasks.length > 0 ? ` with ${plural(request.subtasks.length, 'subtask')}` : '';
        page
          .table([[stateCell(request), [request.title, 'bold']]])
          .line(`${request.id} · ${request.assignee}${helped}`, 'dim');
        page.line().line(request.report).line();
      }
      if (notices.length > 0) page.line('Needs you', 'bold');
      for (const { text, remedy } of notices) page.line(`  • ${text}${remedy ? `\n    → ${remedy}` : ''}`);
    },
  },
});
