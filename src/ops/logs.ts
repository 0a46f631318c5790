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

/** How the command gets a whole log, which it cannot read for itself from a sandbox. */
export const logPart = operation({
  name: 'log_part',
  summary: "Read on in one of a task's logs",
  input: v.strictObject({ id: taskId, file: v.string(), offset: v.pipe(v.number(), v.safeInteger(), v.minValue(0)) }),
  allowed: anyone,
  async run({ workplace }, { id, file, offset }): Promise<{ base64: string }> {
    const isItsLog = runLogsOf(workplace.layout, (await findTask(workplace, id)).task).includes(file);
    return { base64: isItsLog ? readRange(file, offset, CHUNK_BYTES).toString('base64') : '' };
  },
});

async function printLogs(session: Caller, values: Values): Promise<number> {
  const copiers = new Map<string, Copier>();
  for (let id = values.id as string; ; await sleep(SECOND / 10)) {
    const found = await session.call(logs, { id });
    // A plain id may be shared, and a name may change; follow whichever is sure to be this task.
    id = isPlainId(found.id) ? found.file : found.id;
    for (const { file, bytes } of found.runs) {
      if (!copiers.has(file) && found.runs.length > 1) say(`── ${path.basename(file)}`);
      if (!copiers.has(file)) copiers.set(file, copierOf(session, file));
      await copiers.get(file)?.(id, bytes);
    }
    if (values.follow && !hasEnded(found.state)) continue;
    if (copiers.size === 0) say('It has printed nothing.');
    return 0;
  }
}

/** Each call prints what the file has gained, now that it is `size` bytes long. */
type Copier = (id: string, size: number) => Promise<void>;

function copierOf(session: Caller, file: string): Copier {
  const decoder = new StringDecoder();
  let offset = 0;
  return async (id, size) => {
    while (offset < size) {
      const chunk = Buffer.from((await session.call(logPart, { id, file, offset })).base64, 'base64');
      if (chunk.length === 0) return;
      offset += chunk.length;
      write(1, printable(decoder.write(chunk)));
    }
  };
}
