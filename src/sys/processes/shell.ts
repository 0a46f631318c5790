// Every run is started by a shell that leads a process group of its own, and is blocked on a pipe until it is told to.
// Node takes milliseconds to start a process and a shell a fraction of one, so a shell whose run left nothing behind serves again.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { Socket } from 'node:net';
import { tolerating } from '../errors.js';
import { shellQuote } from '../text.js';
import { send } from './marks.js';
import { openPipe, openScratchFile } from './stdio.js';

/** A program that a signal killed has the shell's code for that: 128 and the signal's number. */
export type Exit = { code: number | null; signal: NodeJS.Signals | null };
export type Program = { argv: readonly string[]; cwd: string; env: Record<string, string | undefined>; input: string };
export type Output = { onStdout(chunk: Buffer): void; onStderr(chunk: Buffer): void };

export type Shell = {
  pid: number;
  readonly isAlive: boolean;
  /** Gives the program's exit, or the shell's own if that comes first. */
  run(program: Program, output: Output): Promise<Exit>;
  /** Hands over what is still in the pipes, and ends the run's claim on them. Call once nothing can write to them. */
  flush(): void;
  kill(): void;
  /** Lets the shell exit, and resolves once no process has its output open. */
  retire(): Promise<unknown>;
  /** Kills the group and frees the pipes. */
  destroy(): void;
};

// Descriptor 3 closes when this process dies, and the group then kills itself. It also carries each exit code back.
// The watcher keeps the group's id from being reused while we may still signal it.
// The shell's own trap lets it wait for a program that is cleaning up after SIGTERM.
const PRELUDE = `( { trap '' TERM INT HUP; read _ <&3; kill -s KILL 0; } <&- >&- 2>&- 4<&- & ); trap : TERM; echo >&3\n`;

/** The groups of this process's shells. */
export const shellGroups = new Set<number>();

const scratch = Buffer.allocUnsafe(64 * 1024);

export async function startShell(): Promise<Shell> {
  const [out, err, input] = [openPipe(), openPipe(), openScratchFile()];
  const [stdout, stderr] = [reader(out.read), reader(err.read)];
  const child = spawn('/bin/sh', ['-s'], {
    detached: true,
    cwd: '/',
    env: {},
    stdio: ['pipe', out.write, err.write, 'pipe', input.read],
  });
  for (const fd of [out.write, err.write, input.read]) fs.closeSync(fd);
  const { pid } = child;
  const codes = child.stdio?.[3] as Socket;
  const pipes = [stdout, stderr, child.stdin, codes].filter((pipe) => pipe instanceof Socket);
  const free = (): void => {
    for (const pipe of pipes) pipe.destroy();
    fs.closeSync(input.write);
  };
  if (pid === undefined) {
    free();
    throw (await once(child, 'error'))[0];
  }

  shellGroups.add(pid);
  // Once the watcher has let go of its pipe, the group's id may be someone else's.
  const kill = (): void => void (codes.readable && send(-pid, 'SIGKILL'));
  let output: Output | undefined;
  let ownExit: Exit | undefined;
  let onExit = (_exit: Exit): void => {};
  const nextExit = (): Promise<Exit> =>
    new Promise<Exit>((resolve) => {
      // A waiting shell must not keep this process alive, but a working one must.
      child.ref();
      onExit = resolve;
      if (ownExit) resolve(ownExit);
    }).finally(() => child.unref());
  // A shell that dies early shows in its exit status.
  for (const pipe of pipes) pipe.on('error', () => {}).unref();
  const closed = Promise.all([stdout, stderr].map((pipe) => new Promise((resolve) => pipe.once('close', resolve))));
  stdout.on('data', (chunk: Buffer) => output?.onStdout(chunk));
  stderr.on('data', (chunk: Buffer) => output?.onStderr(chunk));
  codes.on('data', (line: Buffer) => onExit({ code: Number(line.toString()), signal: null }));
  child.once('exit', (code, signal) => {
    ownExit = { code, signal };
    onExit(ownExit);
  });
  child.stdin?.write(PRELUDE);
  await nextExit();

  return {
    pid,
    get isAlive() {
      return !ownExit;
    },
    run(program, handlers) {
      output = handlers;
      const bytes = Buffer.from(program.input);
      for (let at = 0; at < bytes.length; ) at += fs.writeSync(input.write, bytes, at, bytes.length - at, at);
      fs.ftruncateSync(input.write, bytes.length);
      child.stdin?.write(scriptFor(program));
      return nextExit();
    },
    flush() {
      for (const [pipe, fd] of [
        [stdout, out.read],
        [stderr, err.read],
      ] as const) {
        while (pipe.read() !== null);
        for (let length = pipe.readable && readWaiting(fd); length; length = readWaiting(fd))
          pipe.emit('data', Buffer.from(scratch.subarray(0, length)));
      }
      output = undefined;
    },
    kill,
    retire() {
      child.stdin?.end();
      return closed;
    },
    destroy() {
      kill();
      shellGroups.delete(pid);
      free();
    },
  };
}

/** Reads into `scratch`. Node reports an empty pipe by an error, whose stack trace would cost more than the read. */
function readWaiting(fd: number): number | undefined {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return tolerating(['EAGAIN'], () => fs.readSync(fd, scratch));
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function reader(fd: number): Socket {
  return new Socket({ fd, readable: true, writable: false });
}

/** One compound command, so that a script cut short by our death runs nothing. /dev/fd/4 is the input from its start. */
function scriptFor({ argv, cwd, env }: Program): string {
  const variables = Object.entries(env)
    .filter(([name, value]) => value !== undefined && /^[A-Za-z_]\w*$/.test(name) && !SHELL_OWNED.has(name))
    .map(([name, value]) => shellQuote(`${name}=${value}`));
  const command = argv.map(shellQuote).join(' ');
  return `( cd ${shellQuote(cwd)} && export ${variables.join(' ')} && exec ${command} </dev/fd/4 3<&- 4<&- ); echo $? >&3\n`;
}

/** Set by the shell itself; bash refuses an assignment to most of them. */
const SHELL_OWNED = new Set(['PWD', 'OLDPWD', 'PPID', 'UID', 'EUID', 'SHELLOPTS', 'BASHOPTS', 'BASH_VERSINFO']);
