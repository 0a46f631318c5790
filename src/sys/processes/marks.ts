// A run's processes carry a mark in their environment. It survives setsid, and proves whose they are.

import { SECOND, sleep } from '../clock.js';
import { tolerating } from '../errors.js';
import { type PidSource, processTable } from './table.js';

export const MARK_VARIABLE = 'INTRAY_MARK';

/** After SIGKILL a process runs no more code, even if a hung disk keeps it in the table. */
const EXIT_PATIENCE_MS = 5 * SECOND;

/** Sends a signal to a process, or to a group if `pid` is negative. It may have ended already. */
export function send(pid: number, signal: NodeJS.Signals): void {
  tolerating(['ESRCH', 'EPERM'], () => process.kill(pid, signal));
}

export function marked(matches: (mark: string) => boolean, among?: PidSource): number[] {
  const all = [...processTable.withVariable(MARK_VARIABLE, among)];
  return all.filter(([pid, mark]) => pid !== process.pid && matches(mark)).map(([pid]) => pid);
}

/** Kills marked processes, and any that they start meanwhile, and waits until they are gone. */
export async function killMarked(matches: (mark: string) => boolean, among?: PidSource): Promise<void> {
  const deadline = performance.now() + EXIT_PATIENCE_MS;
  for (let pids = marked(matches, among); pids.length > 0; pids = marked(matches, among)) {
    for (const pid of pids) send(pid, 'SIGKILL');
    while (pids.some((pid) => processTable.startOf(pid) !== undefined)) {
      if (performance.now() > deadline) return;
      await sleep(2);
    }
  }
}
