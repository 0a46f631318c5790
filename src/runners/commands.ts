// Runs a list of shell commands: a verify, a repository's set-up, a preflight.
import { describeExit } from '../sys/processes/supervise.js';
import { superviseMasked } from '../sys/secrets/output.js';
import { printable } from '../sys/text.js';
import type { RunSpec } from './runner.js';

/** Test runners put their summary last. */
const OUTPUT_TAIL_BYTES = 16 * 1024;

export type CommandsSpec = Pick<RunSpec, 'cwd' | 'env' | 'mark' | 'beforeStart' | 'secrets' | 'emit'>;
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
      spec.emit({ type: 'log', text: chunk });
      tail = Buffer.concat([tail, chunk]).subarray(-OUTPUT_TAIL_BYTES);
    };
    spec.emit({ type: 'log', text: `$ ${command}\n` });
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
