// A run gets a copy of its task, so that nothing it does to the file can change how the task is checked or ends.
import fs from 'node:fs';
import path from 'node:path';
import { DISK_TROUBLE, GONE, tolerating } from '../sys/errors.js';
import { list, readText, stat } from '../sys/read.js';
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

/** A copy that cannot be cleared away is not worth the run's result. */
const HARMLESS = [...DISK_TROUBLE, 'EACCES', 'EISDIR'];

export async function withTaskCopy<T>(layout: Layout, held: Held, run: Run, work: () => Promise<T>): Promise<T> {
  const copy = taskCopyOf(held);
  let fd: number | undefined;
  try {
    if (!tolerating(GONE, () => writeVolatile(copy, run.text, stat(held.path)?.mode) ?? true)) throw new DeskLost();
    // While it is open, no other file can be given its inode.
    fd = tolerating([...GONE, ...DISK_TROUBLE, 'EMFILE', 'ENFILE'], () => fs.openSync(copy, 'r'));
    return await work();
  } finally {
    const file = tolerating(HARMLESS, () => whereNow(layout, copy, fd));
    if (fd !== undefined) fs.closeSync(fd);
    if (file) tolerating(HARMLESS, () => discard(file, run));
  }
}

/** Under a task's name in done/, it would pass for the task's result. */
function whereNow(layout: Layout, copy: string, fd: number | undefined): string | undefined {
  const folders = [...LIVE_STATES.map((state) => layout[state]), layout.archive];
  const moved = [copy, ...folders.map((folder) => path.join(folder, path.basename(copy)))].find((file) => stat(file));
  if (moved || fd === undefined) return moved;
  const { dev, ino, nlink } = fs.fstatSync(fd);
  const isCopy = (file: string): boolean => stat(file)?.ino === ino && stat(file)?.dev === dev;
  const ended = nlink > 0 ? [layout.done, layout.archive] : [];
  return ended.flatMap((folder) => list(folder).map((name) => path.join(folder, name))).find(isCopy);
}

/** A run that was told to write its report into the file, or to move it, has not lost that text: it is in the log. */
function discard(file: string, { text, log }: Run): void {
  const left = readText(file) ?? '';
  if (!text.startsWith(left)) {
    log.write(`\nThe run changed its copy of the task, which has no effect. It left:\n${left}\n`);
  }
  remove(file);
}
