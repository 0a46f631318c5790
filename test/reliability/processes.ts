// Finds what a test's daemons have started, however it got away from them. Linux only.
import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import { onTestFinished } from 'vitest';
import { tolerating } from '../../src/sys/errors.js';
import { isAlive } from '../support/office.js';

/** `node` starts a daemon. Whatever is left is killed when the test ends. */
export function traceProcesses(root: string) {
  // Shells and their watchers have no environment, so the daemons pass on a CPU limit that nothing else has, or will reach.
  const tag = randomInt(1e9, 2e9);
  /** What descends from the daemons, and the runs of a drain in this process. */
  const processes = () =>
    fs.readdirSync('/proc').flatMap((name) => {
      const read = (file: string) => fs.readFileSync(`/proc/${name}/${file}`, 'utf8');
      try {
        const isOurs = read('limits').includes(` ${tag} `) || read('environ').includes(`INTRAY_OFFICE=${root}\0`);
        return isOurs && isAlive(Number(name))
          ? [{ pid: Number(name), command: read('cmdline').split('\0').join(' ') }]
          : [];
      } catch {
        return [];
      }
    });
  onTestFinished(() => {
    for (const { pid } of processes()) tolerating(['ESRCH'], () => process.kill(pid, 'SIGKILL'));
  });
  return { node: ['sh', '-c', `ulimit -t ${tag} && exec "$@"`, 'sh', process.execPath], processes };
}
