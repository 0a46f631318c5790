// Every program is started by a new shell, which leads a process group of its own and waits to be told what to run.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { shellQuote } from '../text.js';
import { send } from './marks.js';

/** A program that a signal killed has the shell's code for that: 128 and the signal's number. */
export type Exit = { code: number | null; signal: NodeJS.Signals | null };

export type Program = { argv: readonly string[]; cwd: string; env: Record<string, string | undefined>; input: string };

export type Output = { onStdout(chunk: Buffer): void; onStderr(chunk: Buffer): void };

export type Shell = {
  pid: number;
  readonly isAlive: boolean;
  /** Call it once. Gives the program's exit, or the shell's own if that comes first. */
  run(program: Program, output: Output): Promise<Exit>;
  /** Resolves once no process has the output open, and all of it has been handed over. */
  drained: Promise<unknown>;
  /** Signals the whole group. */
  signal(name: NodeJS.Signals): void;
  /** Kills the group and frees the pipes. */
  destroy(): void;
};

// Descriptor 0 brings the command, 4 its input, and 3 takes its exit code back.
// Descriptor 3 also closes when this process dies. The watcher then kills the group; until then it keeps the group's id
// from being reused.
// Node gives a child sockets, on which `> /dev/stderr` and `cat /dev/stdin` fail on Linux, so `cat` joins them to pipes.
// Everything here outlasts SIGTERM, so that a program that is cleaning up is still heard.
const SCRIPT = `
{ trap '' TERM INT HUP; read _ <&3; kill -s KILL 0; } <&- >&- 2>&- 4<&- &
copy() { trap '' TERM INT HUP; exec cat; }
program() { trap : TERM; /bin/sh -s 4<&0 <&6 3<&- 5>&- 6<&-; echo $? >&3; }
trap : TERM
exec 6<&0
{ trap : TERM; copy <&4 2>&- 5>&- | program 2>&1 >&5 | copy >&2 5>&-; } 5>&1 | copy
`;

async function startShell(): Promise<Shell> {
  const child = spawn('/bin/sh', ['-c', SCRIPT], {
    detached: true,
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    stdio: ['pipe', 'pipe', 'pipe', 'pipe', 'pipe'],
  });
  const { pid } = child;
  if (pid === undefined) throw (await once(child, 'error'))[0];
  const pipes = child.stdio as unknown as [Socket, Socket, Socket, Socket, Socket];
  const [command, stdout, stderr, codes, input] = pipes;
  // A shell that dies early shows in its exit. One that only waits must not keep this process alive.
  for (const pipe of pipes) pipe.on('error', () => {}).unref();
  child.unref();

  const exit = new Promise<Exit>((resolve) => {
    codes.once('data', (line: Buffer) => resolve({ code: Number(line.toString()), signal: null }));
    // The shell ends with 0 only after it has sent the program's code, which may be read later.
    child.once('exit', (code, signal) => code !== 0 && resolve({ code, signal }));
    codes.once('close', () => resolve({ code: null, signal: 'SIGKILL' }));
  });
  // Once the watcher has let go of its pipe, the group's id may be someone else's.
  const signal = (name: NodeJS.Signals): void => void (codes.readable && send(-pid, name));

  return {
    pid,
    get isAlive() {
      return child.exitCode === null && child.signalCode === null;
    },
    run(program, output) {
      for (const pipe of pipes) pipe.ref();
      stdout.on('data', output.onStdout);
      stderr.on('data', output.onStderr);
      command.end(commandFor(program));
      input.end(program.input);
      return exit;
    },
    drained: Promise.all([stdout, stderr].map((pipe) => new Promise((resolve) => pipe.once('close', resolve)))),
    signal,
    destroy() {
      signal('SIGKILL');
      for (const pipe of pipes) pipe.destroy();
    },
  };
}

/** One compound command, so that one that is cut short by our death runs nothing. */
function commandFor({ argv, cwd, env }: Program): string {
  const variables = Object.entries(env)
    .filter(([name, value]) => value !== undefined && /^[A-Za-z_]\w*$/.test(name) && !SHELL_OWNED.has(name))
    .map(([name, value]) => shellQuote(`${name}=${value}`));
  const command = argv.map(shellQuote).join(' ');
  return `{ cd ${shellQuote(cwd)} && export ${variables.join(' ')} && exec ${command} <&4 4<&-; }\n`;
}

/** Set by the shell itself; bash refuses an assignment to most of them. */
const SHELL_OWNED = new Set(['PWD', 'OLDPWD', 'PPID', 'UID', 'EUID', 'SHELLOPTS', 'BASHOPTS', 'BASH_VERSINFO']);

// One shell is started ahead, so that the next run need not wait for it.

let spare: Promise<Shell | undefined> | undefined;

export function prepareShell(): void {
  // If it cannot start, the run that needs a shell meets the same error and reports it.
  spare ??= startShell().catch(() => undefined);
}

export async function takeShell(): Promise<Shell> {
  const taken = spare;
  spare = undefined;
  const shell = await taken;
  if (shell?.isAlive) return shell;
  shell?.destroy();
  return startShell();
}
