// Runs shell commands: a role's own, or a list such as a verify, a repository's set-up or a preflight.
import type { Exit } from '../sys/processes/shell.js';
import { describeExit, type ProcessSpec, supervise } from '../sys/processes/supervise.js';
import { Secrets } from '../sys/secrets/mask.js';
import { oneLine, printable } from '../sys/text.js';
import { MAX_TASK_BYTES } from '../task/format/document.js';
import type { Runner, RunSpec } from './runner.js';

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
          spec.emit({ type: 'output', text: chunk });
          // What no task could hold stays in the log alone.
          if (stdoutBytes <= MAX_TASK_BYTES) stdout.push(chunk);
          stdoutBytes += chunk.length;
        },
        onStderr(chunk) {
          spec.emit({ type: 'output', text: chunk });
          stderrTail = Buffer.concat([stderrTail, chunk.subarray(-STDERR_TAIL_BYTES)]).subarray(-STDERR_TAIL_BYTES);
        },
      },
      signal,
    );
    const report = Buffer.concat(stdout).toString();
    if (signal.aborted) return { end: 'stopped', report };
    if (exit.code === 0) return { end: 'succeeded', report };
    const lastWords = lastLinesOf(stderrTail.toString());
    return { end: 'failed', cause: `The command ${describeExit(exit)}${lastWords ? `: ${lastWords}` : '.'}`, report };
  },
};

export function lastLinesOf(stderr: string): string {
  return oneLine(stderr.trim().split('\n').slice(-3).join(' / '), 400);
}

/** Test runners put their summary last. */
const OUTPUT_TAIL_BYTES = 16 * 1024;

export type CommandsSpec = Pick<RunSpec, 'cwd' | 'env' | 'mark' | 'beforeStart' | 'secrets' | 'sandbox' | 'emit'>;
export type CommandFailure = { command: string; how: string; output: string };

/** Runs them in order with sh, and gives the first failure. One that `signal` stopped has failed. */
export async function runCommands(
  commands: readonly string[],
  spec: CommandsSpec,
  signal: AbortSignal,
): Promise<CommandFailure | undefined> {
  for (const command of commands) {
    let tail: Buffer = Buffer.alloc(0);
    const keep = (chunk: Buffer): void => {
      spec.emit({ type: 'output', text: chunk });
      tail = Buffer.concat([tail, chunk]).subarray(-OUTPUT_TAIL_BYTES);
    };
    spec.emit({ type: 'note', text: `$ ${command}` });
    // With -e, a command of several lines fails when any line does.
    const argv = ['/bin/sh', '-ec', command];
    const exit = await superviseMasked({ ...spec, argv, input: '', onStdout: keep, onStderr: keep }, signal);
    if (signal.aborted) return { command, how: 'was stopped', output: printable(tail.toString()) };
    if (exit.code !== 0) return { command, how: describeExit(exit), output: printable(tail.toString()) };
  }
  return undefined;
}

/** The command and the end of its output, as Markdown. */
export function describeFailure({ command, how, output }: CommandFailure): string {
  const text = `$ ${command}\n${output}`.trimEnd();
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `This command ${how}:\n\n${fence}\n${text}\n${fence}`;
}

/** Like `supervise`, for a program whose output is kept. It is masked before anything can cut a secret in two. */
async function superviseMasked(spec: ProcessSpec, signal: AbortSignal): Promise<Exit> {
  const { secrets = new Secrets() } = spec;
  const [stdout, stderr] = [secrets.stream(spec.onStdout), secrets.stream(spec.onStderr)];
  const exit = await supervise({ ...spec, onStdout: stdout.write, onStderr: stderr.write }, signal);
  stdout.end();
  stderr.end();
  return exit;
}
