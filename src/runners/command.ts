import { describeExit } from '../sys/processes/supervise.js';
import { superviseMasked } from '../sys/secrets/output.js';
import { oneLine } from '../sys/text.js';
import { MAX_TASK_BYTES } from '../task/limits.js';
import type { Runner } from './runner.js';

const STDERR_TAIL_BYTES = 2048;

/** Runs `spec.command` with the prompt on stdin. Its stdout is the report, and exit 0 is success. */
export const commandRunner: Runner = {
  async run(spec, signal) {
    const stdout: Buffer[] = [];
    let stdoutBytes = 0;
    let stderrTail: Buffer = Buffer.alloc(0);
    const exit = await superviseMasked(
      {
        ...spec,
        argv: ['/bin/sh', '-c', spec.command ?? ''],
        input: spec.prompt,
        onStdout(chunk) {
          spec.emit({ type: 'log', text: chunk });
          // What no task could hold stays in the log alone.
          if (stdoutBytes <= MAX_TASK_BYTES) stdout.push(chunk);
          stdoutBytes += chunk.length;
        },
        onStderr(chunk) {
          spec.emit({ type: 'log', text: chunk });
          stderrTail = Buffer.concat([stderrTail, chunk.subarray(-STDERR_TAIL_BYTES)]).subarray(-STDERR_TAIL_BYTES);
        },
      },
      signal,
    );
    const report = Buffer.concat(stdout).toString();
    if (signal.aborted) return { end: 'stopped', report };
    if (exit.code === 0) return { end: 'succeeded', report };
    const lastWords = oneLine(stderrTail.toString().trim().split('\n').slice(-3).join(' / '), 400);
    return { end: 'failed', cause: `The command ${describeExit(exit)}${lastWords ? `: ${lastWords}` : '.'}`, report };
  },
};
