// What is particular to one agent CLI. drive.ts does the rest.
import type { Environment } from '../../sys/secrets/variables.js';
import type { Login } from '../logins/login.js';
import { type RunEnd, type RunSpec, TOOLS, type Tool } from '../runner.js';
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
  prepare(spec: CliStart, watch: Watch): Invocation | Promise<Invocation>;
};

/** One start of the CLI. `prompt` is the one that fits `session`. */
export type CliStart = RunSpec & {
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

export function may(spec: RunSpec, tool: Tool): boolean {
  return (spec.tools ?? TOOLS).includes(tool);
}

export function sum(...figures: (number | undefined)[]): number {
  return figures.reduce<number>((total, figure) => total + (figure ?? 0), 0);
}

export function parseLine(line: string): object | undefined {
  if (!line.startsWith('{')) return undefined;
  try {
    return JSON.parse(line) as object;
  } catch {
    return undefined;
  }
}
