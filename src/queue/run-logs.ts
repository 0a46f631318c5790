// One log per run: .run/logs/<task>/<UTC time>-<take>.log.

import path from 'node:path';
import { list } from '../sys/read.js';
import { MIB } from '../sys/units.js';
import { append, openAppender, remove } from '../sys/write.js';
import type { TaskRef } from '../task/ref.js';
import { formatRef } from '../task/ref.js';
import type { Task } from '../task/task.js';
import type { Layout } from './layout.js';

export type RunLog = { path: string; write(text: string | Uint8Array): void; close(): void };

function directoryOf(layout: Layout, task: TaskRef): string {
  return path.join(layout.logs, formatRef(task));
}

/** A run keeps its first part and its last two, so that one that prints without end cannot fill the disk. */
const PART_BYTES = 32 * MIB;

/** The file appears with the first output. */
export function openRunLog(layout: Layout, task: TaskRef, take: string): RunLog {
  const stem = `${directoryOf(layout, task)}/${new Date().toISOString().replaceAll(/[:.]/g, '')}`;
  const fileOf = (number: number): string =>
    `${stem}${number === 1 ? '' : `.part${String(number).padStart(6, '0')}`}-${take}.log`;
  let appender: ReturnType<typeof openAppender> | undefined;
  let [part, written] = [1, 0];
  const close = (): void => {
    const open = appender;
    appender = undefined;
    open?.close();
  };
  return {
    path: fileOf(1),
    write(text) {
      try {
        if (written >= PART_BYTES) {
          [part, written] = [part + 1, 0];
          close();
          if (part === 4)
            append(fileOf(1), '\n[The middle of this log is left out. Its end is in the files beside this one.]\n');
          if (part >= 4) remove(fileOf(part - 2));
        }
        appender ??= openAppender(fileOf(part));
        appender.append(text);
        written += Buffer.byteLength(text);
      } catch {
        // A log that cannot be written is no reason to throw the run's work away.
      }
    },
    close,
  };
}

/** Oldest first. */
export function runLogsOf(layout: Layout, task: Task): string[] {
  const directory = directoryOf(layout, task);
  return list(directory)
    .filter((file) => /^\d.*\.log$/.test(file))
    .sort()
    .map((file) => path.join(directory, file));
}
