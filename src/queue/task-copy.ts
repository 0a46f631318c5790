// A run gets a copy of its task, so that nothing it does to the file can change how the task is checked or ends.
import path from 'node:path';
import { DISK_TROUBLE, tolerating } from '../sys/errors.js';
import { GONE, readText, stat } from '../sys/read.js';
import { remove, writeVolatile } from '../sys/write.js';
import { DeskLost } from './desk.js';
import type { Held } from './held.js';
import { type Layout, LIVE_STATES } from './layout.js';
import type { RunLog } from './run-logs.js';

/** The taken file's name behind a dot, so that the copy is no task wherever the run moves it. */
export function taskCopyOf(held: Held): string {
  return path.join(held.desk.tmp, `.${path.basename(held.path)}`);
}

/** The name in doing/ of the file that `copy` was made from. */
export function takenFileOf(copy: string): string {
  return path.basename(copy).replace(/^\./, '');
}

type Run = { text: string; log: RunLog };

export async function withTaskCopy<T>(layout: Layout, held: Held, run: Run, work: () => Promise<T>): Promise<T> {
  const copy = taskCopyOf(held);
  try {
    if (!tolerating(GONE, () => writeVolatile(copy, run.text, stat(held.path)?.mode) ?? true)) throw new DeskLost();
    return await work();
  } finally {
    tolerating([...DISK_TROUBLE, 'EACCES', 'EISDIR'], () => discard(layout, copy, run));
  }
}

/** A run that was told to write its report into the file, or to move it, has not lost that text: it is in the log. */
function discard(layout: Layout, copy: string, { text, log }: Run): void {
  const moved = LIVE_STATES.map((state) => path.join(layout[state], path.basename(copy)));
  const file = [copy, ...moved].find((place) => stat(place));
  if (!file) return;
  const left = readText(file) ?? '';
  if (!text.startsWith(left)) {
    log.write(`\nThe run changed its copy of the task, which has no effect. It left:\n${left}\n`);
  }
  remove(file);
}
