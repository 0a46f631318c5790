import { MINUTE, withTimeLimit } from '../../sys/clock.js';
import { Refusal } from '../../sys/errors.js';
import { findProgram } from '../../sys/processes/find-program.js';
import { describeExit, supervise } from '../../sys/processes/supervise.js';
import { randomToken } from '../../sys/random.js';
import { Secrets } from '../../sys/secrets/mask.js';
import { oneLine } from '../../sys/text.js';

const TIMEOUT_MS = 2 * MINUTE;

/** Runs one of the user's own tools, such as `gh`, and gives its output. A failure is a Refusal in the tool's words. */
export async function outputOf(name: string, args: string[], cwd: string, signal?: AbortSignal): Promise<string> {
  const program = findProgram(name, process.env.PATH);
  if (!program) throw new Refusal(`"${name}" is not on the PATH.`);
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  const spec = {
    argv: [program, ...args],
    cwd,
    // Forced colour would get into JSON.
    env: { ...process.env, GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined },
    input: '',
    mark: randomToken(),
    onStdout: (chunk: Buffer) => stdout.push(chunk),
    onStderr: (chunk: Buffer) => stderr.push(chunk),
  };
  const { value: exit, timedOut } = await withTimeLimit(TIMEOUT_MS, signal, (limited) => supervise(spec, limited));
  if (exit.code === 0) return Buffer.concat(stdout).toString();
  const said = oneLine(new Secrets().mask(Buffer.concat(stderr).toString()), 400);
  throw new Refusal(`"${name} ${args.slice(0, 2).join(' ')}" ${timedOut ? 'timed out' : describeExit(exit)}: ${said}`);
}

/** The number of the branch's open pull request, else of its newest. */
export async function pullRequestOf(branch: string, cwd: string, signal: AbortSignal): Promise<number | undefined> {
  const args = ['pr', 'list', '--head', branch, '--state', 'all', '--json', 'number,state'];
  const all = await listFromGh<{ number: number; state: string }>(args, cwd, signal);
  return all.sort((a, b) => Number(b.state === 'OPEN') - Number(a.state === 'OPEN') || b.number - a.number)[0]?.number;
}

export async function listFromGh<Item>(args: string[], cwd: string, signal?: AbortSignal): Promise<Item[]> {
  const output = await outputOf('gh', args, cwd, signal);
  try {
    return [...JSON.parse(output)];
  } catch {
    throw new Refusal(`gh gave no list in JSON, but "${oneLine(output, 80)}".`);
  }
}
