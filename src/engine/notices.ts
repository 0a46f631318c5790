import path from 'node:path';
import * as v from 'valibot';
import type { Layout } from '../queue/layout.js';
import { claimOnce, fileNameOfKey } from '../queue/once.js';
import { readRecords, type Stored } from '../queue/records.js';
import { exists } from '../sys/read.js';
import { syncDirectory } from '../sys/sync.js';
import { makeDurableDirectory, move, remove } from '../sys/write.js';
import { refOf } from '../task/ref.js';
import type { Task } from '../task/task.js';
import type { Wait } from '../task/waits/wait.js';
import type { Attention } from './attention.js';
import { record } from './events.js';
import type { Workplace } from './workplace.js';

export type Notice = {
  /** Names the occurrence. A key is told once, so a second stall needs a second key. */
  key: string;
  text: string;
  /** The task that it is about, as `refOf` names it. */
  task?: string;
  kind?: string;
  /** What to type to deal with it. */
  remedy?: string;
  /** ISO time in UTC. */
  at: string;
};

const noticeShape = v.object({ key: v.string(), text: v.string(), at: v.string() });

export const noticesOf = (layout: Layout): string => path.join(layout.state, 'notices');

export async function notify(workplace: Workplace, notice: Omit<Notice, 'at'>): Promise<void> {
  const payload = (): Record<string, string> => ({
    notice: JSON.stringify({ ...notice, at: new Date().toISOString() }),
  });
  const prepared = path.join(await claimOnce(workplace.queue, `notice.${notice.key}`, payload), 'notice');
  if (!exists(prepared)) return;
  const notices = noticesOf(workplace.layout);
  await makeDurableDirectory(notices);
  if (!move(prepared, path.join(notices, `${fileNameOfKey(notice.key)}.json`))) return;
  await syncDirectory(notices);
  record(workplace, { type: 'notice', by: 'intray', task: notice.task, detail: notice.text });
}

export function notifyOf(workplace: Workplace, { key, text, task, kind, remedy }: Attention): Promise<void> {
  return notify(workplace, { key, text, task, kind, remedy });
}

/** Those not yet delivered, oldest first. */
export function pendingNotices({ layout }: Workplace): Stored<Notice>[] {
  return readRecords<Notice>(noticesOf(layout), '', noticeShape).sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/** Call once a person has it. */
export async function markDelivered({ layout }: Workplace, notices: Stored<Notice>[]): Promise<void> {
  for (const { file } of notices) remove(file);
  if (notices.length > 0) await syncDirectory(noticesOf(layout));
}

export function aboutWait(task: Task, wait: Wait): Attention {
  return {
    kind: wait.kind,
    key: `wait.${wait.occurrence ?? `${refOf(task)}.${task.assignee}.${task.header.waiting_since ?? 'by-hand'}`}`,
    task: refOf(task),
    text: `"${task.title}" (${task.assignee}) waits for ${wait.description}`,
    remedy: wait.remedy ?? '',
  };
}
