import type { ProcessTable } from './table.js';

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

  // Only lsof knows, and it is too slow to ask for every file.
  inodesBeingWritten: () => new Set(),
};
