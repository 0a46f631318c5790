// A task file that some program may still have open for writing. Some never close theirs, so it is not waited for long.
// What it writes once intray has replaced the file lands in a file with no name. That is saved, and a person is told.
import fs from 'node:fs';
import path from 'node:path';
import { notify } from '../engine/notices.js';
import type { Workplace } from '../engine/workplace.js';
import { inodesBeingWritten, STILL_WHILE_OPEN_MS } from '../queue/entry.js';
import { writeRecord } from '../queue/records.js';
import { SECOND, sleep } from '../sys/clock.js';
import { unlessGone, versionOf } from '../sys/read.js';
import { MAX_TASK_BYTES } from '../task/format/document.js';
import { defineProblem } from '../task/problem.js';

const LOOK_EVERY_MS = SECOND;
/** Finding the writer means reading every process's open files, so it is done only now and then. */
const LOOKS_PER_SEARCH = 60;

const lateText = defineProblem<{ name: string }>('late-text', {
  en: ({ name }, { file }) => ({
    text: `A program wrote to ${name} too late for the task to have it. The whole text is in ${file}`,
    remedy: 'if that text is to be done too, add it as a new task',
  }),
  ja: '処理のあとで、タスクのファイルに書き込みがありました。',
});

export class OpenFile {
  /** The version whose text is in the task, or saved. Set once the writer is given up on. */
  private kept: string | undefined;
  private looks = 0;

  private constructor(
    private readonly workplace: Workplace,
    private readonly name: string,
    private readonly fd: number,
  ) {}

  /** Call it before the file is taken, and `release` afterwards. */
  static at(workplace: Workplace, file: string): OpenFile | undefined {
    const fd = unlessGone(file, () => fs.openSync(file, 'r'));
    return fd === undefined ? undefined : new OpenFile(workplace, path.basename(file), fd);
  }

  /** Gives the writer a little longer. What it has written by then counts as an edit of the task. */
  async awaitClose(signal: AbortSignal): Promise<void> {
    const deadline = performance.now() + STILL_WHILE_OPEN_MS;
    while (this.hasWriter()) {
      if (signal.aborted || performance.now() > deadline) return this.giveUp();
      await sleep(SECOND / 4, signal);
    }
  }

  giveUp(): void {
    this.kept = versionOf(fs.fstatSync(this.fd));
  }

  release(): void {
    if (this.kept === undefined) fs.closeSync(this.fd);
    // A fault of the disk is tried again at the next look.
    else setTimeout(() => this.look().catch(() => this.release()), LOOK_EVERY_MS).unref();
  }

  private hasWriter(): boolean {
    return inodesBeingWritten(this.workplace.layout).has(fs.fstatSync(this.fd).ino);
  }

  private async look(): Promise<void> {
    const isLast = this.looks++ % LOOKS_PER_SEARCH === 0 && !this.hasWriter();
    const stats = fs.fstatSync(this.fd);
    // While it has a name, it is still the task's own file.
    if (stats.nlink === 0 && versionOf(stats) !== this.kept) await this.save(stats);
    this.kept = isLast ? undefined : versionOf(stats);
    this.release();
  }

  private async save(stats: fs.Stats): Promise<void> {
    const { workplace, name } = this;
    const bytes = Buffer.alloc(Math.min(stats.size, MAX_TASK_BYTES));
    fs.readSync(this.fd, bytes, 0, bytes.length, 0);
    const file = path.join(workplace.layout.state, 'late', name);
    await writeRecord(workplace.queue, file, bytes.toString());
    await notify(workplace, lateText({ file }, { name }, { key: `late.${name}.${stats.ino}` }));
  }
}
