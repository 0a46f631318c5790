// The one durable way to tell a person. `report` and Slack deliver what is here.
import path from 'node:path';
import * as v from 'valibot';
import type { Layout } from '../queue/layout.js';
import { claimOnce, fileNameOfKey } from '../queue/once.js';
import { readRecord, readRecords, type Stored } from '../queue/records.js';
import { makeDurableDirectory, move, remove, syncDirectory } from '../sys/write.js';
import { type Problem, type ProblemJson, toJson } from '../task/problem.js';
import { formatRef } from '../task/ref.js';
import type { Task } from '../task/task.js';
import type { Wait } from '../task/waits/wait.js';
import { record } from './events.js';
import type { Workplace } from './workplace.js';

/** A problem as it was worded when it was told. `at` is an ISO time in UTC. */
export type Notice = ProblemJson & { at: string };

const noticeShape = v.object({ key: v.string(), text: v.string(), task: v.optional(v.string()), at: v.string() });

export const noticesOf = (layout: Layout): string => path.join(layout.state, 'notices');

/** Tells of it once for its key, however often this is called. */
export async function notify(workplace: Workplace, problem: Problem): Promise<void> {
  const { file: _, ...notice } = toJson(problem);
  const payload = (): Record<string, string> => ({
    notice: JSON.stringify({ ...notice, at: new Date().toISOString() }),
  });
  await releaseNotice(workplace, await claimOnce(workplace.queue, `notice.${notice.key}`, payload));
}

/** Moves the notice out of a claimed key's directory, unless that is done. */
export async function releaseNotice(workplace: Workplace, directory: string): Promise<void> {
  const notice = readRecord(path.join(directory, 'notice'), noticeShape);
  if (!notice) return;
  const notices = noticesOf(workplace.layout);
  await makeDurableDirectory(notices);
  if (!move(path.join(directory, 'notice'), path.join(notices, `${fileNameOfKey(notice.key)}.json`))) return;
  await syncDirectory(notices);
  record(workplace, { type: 'notice', by: 'intray', task: notice.task, detail: notice.text });
}

/** Tells of those whose time has come. Gives the time at which the next one's does. */
export async function notifyWhenDue(
  workplace: Workplace,
  problems: Problem[],
  now: number,
): Promise<number | undefined> {
  for (const problem of problems.filter(({ tellAt = 0 }) => tellAt <= now)) await notify(workplace, problem);
  const next = problems.reduce(
    (soonest, { tellAt = 0 }) => (tellAt > now ? Math.min(soonest, tellAt) : soonest),
    Infinity,
  );
  return next === Infinity ? undefined : next;
}

/** Those not yet delivered, oldest first. */
export function pendingNotices({ layout }: Workplace): Stored<Notice>[] {
  return readRecords<Notice>(noticesOf(layout), '', noticeShape)
    .map((notice) => ({ ...notice, code: notice.code ?? codeOfOlder(notice) }))
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/** Version 0.1.0 stored only a kind. A pause's cause is in its key: `pause.<scope>.<cause>.<time>`. */
function codeOfOlder({ kind = 'notice', key }: Notice): string {
  return kind === 'pause' ? `pause.${key.split('.').at(-2)}` : kind;
}

/** Call once a person has it. */
export async function markDelivered({ layout }: Workplace, notices: Stored<Notice>[]): Promise<void> {
  for (const { file } of notices) remove(file);
  if (notices.length > 0) await syncDirectory(noticesOf(layout));
}

/** A wait as it is told to a person, who must also hear which task it is. */
export function aboutWait(task: Task, wait: Wait): Problem {
  const occurrence = wait.key ?? `${formatRef(task)}.${task.assignee}.${task.header.waiting_since ?? 'by-hand'}`;
  return { ...wait, key: `wait.${occurrence}`, waiter: { title: task.title, role: task.assignee } };
}
