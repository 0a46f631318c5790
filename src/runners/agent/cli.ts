// What is particular to one agent CLI. drive.ts does the rest.

import { SECOND, withTimeLimit } from '../../sys/clock.js';
import { type Supervision, supervise } from '../../sys/processes/supervise.js';
import { randomToken } from '../../sys/random.js';
import type { Secrets } from '../../sys/secrets/mask.js';
import type { Environment } from '../../sys/secrets/variables.js';
import type { Login } from '../logins/login.js';
import { type RunEnd, type RunSpec, TOOLS, type Tool } from '../runner.js';
import type { NeedsOf } from '../sandbox/needs.js';
import type { Outdated, Watch } from './watch.js';

export type AgentCli = Login & {
  /** As its makers write it. */
  title: string;
  program: string;
  npmPackage: string;
  /** What a person runs to log in. */
  login: string;
  /** The oldest that takes every option given to it, and reports what is read from it. */
  leastVersion: string;
  /** Whether a conversation can go on in another directory, and then works there. */
  resumesElsewhere: boolean;
  inSandbox: NeedsOf;
  prepare(spec: CliStart, watch: Watch): Invocation | Promise<Invocation>;
};

/** One start of the CLI. `prompt` is the one that fits `session`. */
export type CliStart = RunSpec & {
  program: string;
  secrets: Secrets;
  /** In a sandbox, the folder of the machine in which it keeps this conversation. */
  records?: string;
  /** The CLI's own id of the conversation to continue. */
  session?: string;
  /** Holds `instructions`, if there are any. */
  instructionsFile?: string;
};

export type Invocation = {
  args: string[];
  env?: Environment;
  input: string;
  /** A line of stdout. Unknown types and fields must be ignored. */
  onEvent(event: never): void;
  /** A line of stderr. True if it needs no place in the log. */
  onStderr?(line: string): boolean;
  /** Called a few times a second. */
  poll?(): void;
  /** Called once it has ended, however that came about. */
  onExit?(): void;
  /** Whether it is waiting for the model server, rather than for a tool. */
  awaitsModel(): boolean;
  /** How it ended, by its own account, with the last reply as the report; undefined if it gave no account. */
  ending(stderr: string): CliEnd | undefined;
};

/** `forgotten`: the conversation is gone. `collided`: it tripped over another copy of itself while starting. */
export type CliEnd = RunEnd | { end: 'forgotten' } | { end: 'collided' } | Outdated;

export type StartEnd = Exclude<CliEnd, Outdated>;

export function may(spec: Pick<RunSpec, 'tools'>, tool: Tool): boolean {
  return (spec.tools ?? TOOLS).includes(tool);
}

export function sum(...figures: (number | undefined)[]): number {
  return figures.reduce<number>((total, figure) => total + (figure ?? 0), 0);
}

const BRIEF_CALL_MS = 20 * SECOND;

export function notInstalled(cli: AgentCli, program: string | undefined): string {
  const missing = program?.includes('/')
    ? `${program} is not a program`
    : `"${program ?? cli.program}" is not on the PATH`;
  return `${cli.title} was not found: ${missing}. Install it with "npm install -g ${cli.npmPackage}".`;
}

/** Undefined unless `text` holds a version, and that is older than the least that works. */
export function tooOld({ title, leastVersion, npmPackage }: AgentCli, text: string | undefined): string | undefined {
  const version = /\d+\.\d+\.\d+/.exec(text ?? '')?.[0];
  // 0.0.0 is a build from source.
  if (!version || version === '0.0.0' || version.localeCompare(leastVersion, 'en', { numeric: true }) >= 0) return;
  return `${title} ${version} is too old: intray needs ${leastVersion} or later. Update it with "npm install -g ${npmPackage}".`;
}

/** What a brief call of the CLI prints, if it succeeds. */
export async function outputOf(
  spec: Supervision & Pick<RunSpec, 'cwd' | 'env'>,
  argv: string[],
  signal: AbortSignal,
  limitMs: number = BRIEF_CALL_MS,
): Promise<string | undefined> {
  let output = '';
  const onStdout = (chunk: Buffer): void => {
    output += chunk;
  };
  const call = { ...spec, argv, input: '', onStdout, onStderr() {} };
  const { value: exit } = await withTimeLimit(limitMs, signal, (limited) => supervise(call, limited));
  return exit.code === 0 ? output : undefined;
}

/** The same with no sandbox, and so far from any folder whose settings a run could have written. It is no part of the run. */
export function outputOutside(
  env: Environment,
  argv: string[],
  signal: AbortSignal,
  limitMs?: number,
): Promise<string | undefined> {
  return outputOf({ cwd: '/', env, mark: randomToken() }, argv, signal, limitMs);
}
