import fs from 'node:fs';
import { tolerating } from '../errors.js';

/** What the operating system says about its processes. */
type ProcessTable = {
  /** Process ids mean the same thing to two processes only if both parts match. */
  scope(): { boot: string; pidNamespace: string };
  /** Tells a process from a later one with its id. Undefined when it is gone or a zombie. */
  startOf(pid: number): string | undefined;
  /** Each live process that has the environment variable, with its value. `among` may spare it looking at them all. */
  withVariable(name: string, among?: PidSource): Map<number, string>;
  /** The processes that start from now on, and perhaps others too. */
  fromNowOn(): PidSource | undefined;
  /** The inodes of files under `directory` that some process has open for writing. */
  inodesBeingWritten(directory: string): Set<number>;
};

export type PidSource = () => number[];

/** Too short for process ids to go all the way round. */
const BRIEF_MS = 1000;

/** The last three come from another program's open file on a network mount that is out of reach. */
const UNREADABLE = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM', 'ESTALE', 'ENOTCONN', 'EIO'];

const read = (file: string): string => tolerating(UNREADABLE, () => fs.readFileSync(file, 'utf8')) ?? '';
const allPids = (): number[] => fs.readdirSync('/proc').map(Number).filter(Number.isInteger);

/** The command's name may hold spaces and brackets, so these are the fields after it: state, parent, group and on. */
function statOf(pid: number): string[] {
  const line = read(`/proc/${pid}/stat`);
  return line.slice(line.lastIndexOf(')') + 2).split(' ');
}

const isDead = ([state]: string[]): boolean => !state || state === 'Z' || state === 'X';

const MOST_TRIES = 500;

/** While a process is loading a new program, its environment reads as empty. That must not pass for having no mark. */
function environmentOf(pid: number): string {
  for (let tries = 1; ; tries++) {
    const text = read(`/proc/${pid}/environ`);
    if (text || tries === MOST_TRIES) return text;
    const fields = statOf(pid);
    const [memory, codeStart, start, end] = [fields[20], fields[23], fields[47], fields[48]];
    if (isDead(fields) || memory === '0' || (codeStart !== '0' && start === end)) return '';
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
}

/** Linux. */
const procfs: ProcessTable = {
  scope: () => ({
    boot: read('/proc/sys/kernel/random/boot_id').trim(),
    pidNamespace: fs.readlinkSync('/proc/self/ns/pid').replaceAll(/\D/g, ''),
  }),

  startOf(pid) {
    const fields = statOf(pid);
    return isDead(fields) ? undefined : fields[19];
  },

  fromNowOn() {
    const lastPid = (): number => Number(read('/proc/sys/kernel/ns_last_pid'));
    const [first, began] = [lastPid(), performance.now()];
    return () => {
      const pids = allPids();
      const isInOrder = first > 0 && lastPid() >= first && performance.now() - began < BRIEF_MS;
      return isInOrder ? pids.filter((pid) => pid > first) : pids;
    };
  },
  withVariable(name, among = allPids) {
    const found = new Map<number, string>();
    for (const pid of among()) {
      const entry = environmentOf(pid)
        .split('\0')
        .find((variable) => variable.startsWith(`${name}=`));
      if (entry) found.set(pid, entry.slice(name.length + 1));
    }
    return found;
  },

  inodesBeingWritten(directory) {
    const inodes = new Set<number>();
    for (const pid of allPids()) {
      for (const fd of tolerating(UNREADABLE, () => fs.readdirSync(`/proc/${pid}/fd`)) ?? []) {
        const link = `/proc/${pid}/fd/${fd}`;
        tolerating(UNREADABLE, () => {
          // The link's own mode shows how the file was opened.
          const writing = fs.readlinkSync(link).startsWith(`${directory}/`) && fs.lstatSync(link).mode & 0o200;
          if (writing) inodes.add(fs.statSync(link).ino);
        });
      }
    }
    return inodes;
  },
};

function output(program: string, ...args: string[]): string {
  const { stdout, error, signal } = process.getBuiltinModule('node:child_process').spawnSync(program, args, {
    encoding: 'utf8',
    env: { PATH: '/bin:/usr/bin:/usr/sbin', LC_ALL: 'C', TZ: 'UTC' },
    maxBuffer: 256 * 1024 * 1024,
  });
  if (error) throw error;
  // Ctrl-C reaches it too, and its silence must not pass for "no such process".
  if (signal === 'SIGINT') return output(program, ...args);
  if (signal) throw new Error(`${program} was killed by ${signal}.`);
  return stdout;
}

/** macOS, which has no /proc. */
export const ps: ProcessTable = {
  scope: () => ({ boot: output('sysctl', '-n', 'kern.bootsessionuuid').trim(), pidNamespace: '0' }),

  startOf(pid) {
    const [state, ...started] = output('ps', '-o', 'stat=', '-o', 'lstart=', '-p', String(pid)).trim().split(/\s+/);
    return !state || state.startsWith('Z') ? undefined : started.join('_');
  },

  withVariable(name) {
    // `e` appends each process's environment to its command line.
    const rows = output('ps', 'axeww', '-o', 'pid=', '-o', 'command=');
    const matches = rows.matchAll(new RegExp(`^ *(\\d+) .* ${name}=(\\S+)`, 'gm'));
    return new Map([...matches].map(([, pid, value = '']) => [Number(pid), value]));
  },

  fromNowOn: () => undefined,
  // Only lsof knows, and it is too slow to ask for every file.
  inodesBeingWritten: () => new Set(),
};

export const processTable: ProcessTable = process.platform === 'linux' ? procfs : ps;

/** Names one process, once, on any host. */
export type Identity = { boot: string; pidNamespace: string; pid: number; start: string };

let scope: Pick<Identity, 'boot' | 'pidNamespace'> | undefined;

export function identityOf(pid: number): Identity {
  scope ??= processTable.scope();
  return { ...scope, pid, start: processTable.startOf(pid) ?? 'gone' };
}

/** One line of four words, so that a shell script can `read` it. */
export function formatIdentity({ boot, pidNamespace, pid, start }: Identity): string {
  return `${boot} ${pidNamespace} ${pid} ${start}\n`;
}

export function parseIdentity(line: string | undefined): Identity | undefined {
  const [, boot, pidNamespace, pid, start] = /^(\S+) (\S+) (\d+) (\S+)\n/.exec(line ?? '') ?? [];
  return boot && pidNamespace && start ? { boot, pidNamespace, pid: Number(pid), start } : undefined;
}

/** `unknown` for a process of another boot, host or container: its id means nothing here. */
export function livenessOf(identity: Identity | undefined): 'alive' | 'dead' | 'unknown' {
  scope ??= processTable.scope();
  if (identity?.boot !== scope.boot || identity.pidNamespace !== scope.pidNamespace) return 'unknown';
  return processTable.startOf(identity.pid) === identity.start ? 'alive' : 'dead';
}
