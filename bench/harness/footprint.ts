// What a process and all its descendants use, from /proc.
import fs from 'node:fs';

/** The kernel's USER_HZ is 100. */
const TICK_MS = 10;

export type Footprint = { rssMiB: number; pssMiB: number; cpuMs: number };

export function footprintOf(pid: number): Footprint {
  const memory = read(`/proc/${pid}/smaps_rollup`);
  const mebibytes = (key: string): number =>
    Number(new RegExp(`^${key}:\\s+(\\d+)`, 'm').exec(memory)?.[1] ?? 0) / 1024;
  // User and system time: its own, then that of the children it has reaped.
  const ticks = read(`/proc/${pid}/stat`)
    .replace(/^.*\) /s, '')
    .split(' ')
    .slice(11, 15);
  const total = {
    rssMiB: mebibytes('Rss'),
    pssMiB: mebibytes('Pss'),
    cpuMs: ticks.reduce((sum, tick) => sum + Number(tick) * TICK_MS, 0),
  };
  for (const child of childrenOf(pid).map(footprintOf)) {
    total.rssMiB += child.rssMiB;
    total.pssMiB += child.pssMiB;
    total.cpuMs += child.cpuMs;
  }
  return total;
}

/** With the orphans in a group that it leads, such as the watcher of intray's spare shell. */
export function childrenOf(parent: number): number[] {
  const processes = fs
    .readdirSync('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .map((pid) => {
      const [, ofParent, group] = /^.*\) \S (\d+) (\d+)/s.exec(read(`/proc/${pid}/stat`)) ?? [];
      return { pid, parent: Number(ofParent), group: Number(group) };
    });
  const group = new Set(processes.filter((other) => other.group === parent).map(({ pid }) => pid));
  const isOrphan = (other: { pid: number; parent: number }): boolean =>
    other.pid !== parent && group.has(other.pid) && !group.has(other.parent);
  return processes.filter((other) => other.parent === parent || isOrphan(other)).map(({ pid }) => pid);
}

/** Empty if the process has gone. */
function read(file: string): string {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return '';
    throw error;
  }
}
