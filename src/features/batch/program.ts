import { findProgram } from '../../runners/agent/program.js';
import { Refusal } from '../../sys/errors.js';
import { describeExit, supervise } from '../../sys/processes/supervise.js';
import { randomToken } from '../../sys/random.js';
import { Secrets } from '../../sys/secrets/mask.js';
import { oneLine } from '../../sys/text.js';

const PATIENCE_MS = 120_000;

/** Runs one of the user's own tools, such as `gh`, and gives its output. A failure is a Refusal in the tool's words. */
export async function outputOf(name: string, args: string[], cwd: string, signal?: AbortSignal): Promise<string> {
  const program = findProgram(name, process.env.PATH);
  if (!program) throw new Refusal(`"${name}" is not on the PATH.`);
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  const timeout = AbortSignal.timeout(PATIENCE_MS);
  const exit = await supervise(
    {
      argv: [program, ...args],
      cwd,
      // Forced colour would get into JSON.
      env: { ...process.env, GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined },
      input: '',
      mark: randomToken(),
      onStdout: (chunk) => stdout.push(chunk),
      onStderr: (chunk) => stderr.push(chunk),
    },
    signal ? AbortSignal.any([signal, timeout]) : timeout,
  );
  if (exit.code === 0) return Buffer.concat(stdout).toString();
  const how = timeout.aborted ? 'timed out' : describeExit(exit);
  throw new Refusal(
    `"${name} ${args.slice(0, 2).join(' ')}" ${how}: ${oneLine(new Secrets().mask(Buffer.concat(stderr).toString()), 400)}`,
  );
}
