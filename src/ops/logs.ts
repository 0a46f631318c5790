import path from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import { runLogsOf } from '../queue/run-logs.js';
import { SECOND, sleep } from '../sys/clock.js';
import { readRange, stat } from '../sys/read.js';
import { say, write } from '../sys/terminal.js';
import { printable } from '../sys/text.js';
import { isPlainId } from '../task/name.js';
import { hasEnded, type State } from '../task/task.js';
import { anyone, type Caller, operation, taskId, type Values } from './base/operation.js';

const TAIL_BYTES = 64 * 1024;

/** `text` is the log's last 64 KiB. */
export type Logs = { id: string; state: State; file: string; runs: { file: string; bytes: number; text: string }[] };

export const logs = operation({
  name: 'logs',
  summary: "Show the output of a task's runs",
  input: v.strictObject({ id: taskId }),
  allowed: anyone,
  async run({ workplace }, { id }): Promise<Logs> {
    const { task, path } = await findTask(workplace, id);
    const runs = runLogsOf(workplace.layout, task).map((file) => {
      const bytes = stat(file)?.size ?? 0;
      return { file, bytes, text: readRange(file, Math.max(0, bytes - TAIL_BYTES), TAIL_BYTES).toString() };
    });
    return { id: task.id, state: task.state, file: path, runs };
  },
  cli: {
    args: ['id'],
    options: { '-f, --follow': 'keep printing until the task has ended' },
    examples: ['intray logs k3f9q2', 'intray logs k3f9q2 -f'],
    print: () => {},
    run: ({ session, values, runAsUsual }) => (values.json ? runAsUsual() : printLogs(session, values)),
  },
});

const CHUNK_BYTES = 1024 * 1024;

async function printLogs(session: Caller, values: Values): Promise<number> {
  const copiers = new Map<string, () => void>();
  for (let id = values.id as string; ; await sleep(SECOND / 10)) {
    const found = await session.call(logs, { id });
    // A plain id may be shared, and a name may change; follow whichever is sure to be this task.
    id = isPlainId(found.id) ? found.file : found.id;
    for (const { file } of found.runs) {
      if (!copiers.has(file) && found.runs.length > 1) say(`── ${path.basename(file)}`);
      if (!copiers.has(file)) copiers.set(file, copierOf(file));
      copiers.get(file)?.();
    }
    if (values.follow && !hasEnded(found.state)) continue;
    if (copiers.size === 0) say('It has printed nothing.');
    return 0;
  }
}

/** Each call prints what the file has gained. */
function copierOf(file: string): () => void {
  const decoder = new StringDecoder();
  let offset = 0;
  return () => {
    for (
      let chunk = readRange(file, offset, CHUNK_BYTES);
      chunk.length > 0;
      chunk = readRange(file, offset, CHUNK_BYTES)
    ) {
      offset += chunk.length;
      write(1, printable(decoder.write(chunk)));
    }
  };
}
