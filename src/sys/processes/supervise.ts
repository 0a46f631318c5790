// The one way to run a program on a user's behalf. Nothing that it starts outlives the call.

import { constants } from 'node:os';
import { awakeTimer, SECOND, within } from '../clock.js';
import { Refusal } from '../errors.js';
import { stat } from '../read.js';
import { confine } from '../sandbox/bubblewrap.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import type { Secrets } from '../secrets/mask.js';
import { killMarked, MARK_VARIABLE, marked, send } from './marks.js';
import { type Exit, type Output, type Program, type Shell, takeShell } from './shell.js';
import { processTable } from './table.js';
import { guardGroup } from './watchdog.js';

export type Supervision = {
  /** Unique to this run, with no white space. Processes that carry it are killed at the end. */
  mark: string;
  /** Called with the process group's id before the program runs. A throw means that it never does. */
  beforeStart?: (pid: number) => Promise<void> | void;
  /** For those that store or send on what the program prints. By default, the secrets of this process. */
  secrets?: Secrets;
  /** Set if it is to be confined. */
  sandbox?: Sandbox;
};

export type ProcessSpec = Program & Supervision & Output;

/** How long a stopped program has between SIGTERM and SIGKILL. */
const STOP_GRACE_MS = 2 * SECOND;
/** How long output may trail the program's exit. A server that it left behind holds the pipes for ever. */
const OUTPUT_GRACE_MS = 250;
/** Reached only if something that is neither marked nor heeds SIGTERM holds the pipes. */
const LAST_OUTPUT_MS = 5 * SECOND;

/** Runs the program to its end, or until `signal` aborts. A throw from an output handler stops it too. */
export async function supervise(spec: ProcessSpec, signal: AbortSignal): Promise<Exit> {
  if (!stat(spec.cwd)?.isDirectory()) throw new Refusal(`The working directory ${spec.cwd} does not exist.`);
  const program = confine(spec, spec.sandbox);
  const shell = await takeShell();
  const isOurs = (mark: string): boolean => mark === spec.mark;
  const faults: unknown[] = [];
  let stop = (): void => {};
  const stopped = new Promise<undefined>((resolve) => {
    stop = () => resolve(undefined);
  });
  const guarded = (handle: Output['onStdout']) => (chunk: Buffer) => {
    try {
      handle(chunk);
    } catch (fault) {
      if (faults.length === 0) faults.push(fault);
      stop();
    }
  };

  signal.addEventListener('abort', stop);
  const unguard = guardGroup(shell.pid, spec.mark);
  try {
    await spec.beforeStart?.(shell.pid);
    if (signal.aborted) return { code: null, signal: 'SIGTERM' };
    const output = { onStdout: guarded(spec.onStdout), onStderr: guarded(spec.onStderr) };
    const newcomers = processTable.fromNowOn();
    const exited = shell.run({ ...program, env: { ...program.env, [MARK_VARIABLE]: spec.mark } }, output);
    const finished = await Promise.race([exited, stopped]);
    if (finished) await within(OUTPUT_GRACE_MS, shell.drained);
    shell.signal('SIGTERM');
    if (!finished) {
      // Tools in a session of their own get the same chance to clean up.
      for (const pid of marked(isOurs)) send(pid, 'SIGTERM');
      await within(STOP_GRACE_MS, Promise.all([exited, shell.drained]));
    }
    // Killing the group also ends the copying of output, so a program that finished is first heard out.
    // With an exit code the program itself is gone, and whatever it left is newer.
    if (finished)
      await killMarked(isOurs, finished.code === null ? undefined : newcomers).then(() => lastOutput(shell, stopped));
    unguard();
    shell.signal('SIGKILL');
    if (!finished) await killMarked(isOurs).then(() => within(SECOND, shell.drained));
    if (faults.length > 0) throw faults[0];
    const exit = await exited;
    // A machine that powers off signals every process, and this one may not have heard yet.
    if (signalOf(exit) === 'SIGTERM') await within(SECOND, stopped);
    return exit;
  } finally {
    signal.removeEventListener('abort', stop);
    unguard();
    shell.destroy();
  }
}

/** Time for which the machine sleeps does not count: giving up too soon would cut a report short. */
async function lastOutput(shell: Shell, stopped: Promise<unknown>): Promise<void> {
  await new Promise((resolve) => {
    const timer = awakeTimer(LAST_OUTPUT_MS, () => resolve(undefined));
    void Promise.race([shell.drained, stopped]).then(timer.cancel).then(resolve);
  });
}

export function describeExit(exit: Exit): string {
  const signal = signalOf(exit);
  if (exit.code === null) return `was killed by ${signal}`;
  return `exited with code ${exit.code}${signal ? ` (${signal})` : ''}`;
}

function signalOf({ code, signal }: Exit): string | undefined {
  return signal ?? Object.entries(constants.signals).find(([, number]) => code === 128 + number)?.[0];
}
