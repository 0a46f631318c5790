import fs from 'node:fs';
import { tolerating } from '../errors.js';
import type { ProcessTable } from './table.js';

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

/** Linux. */
export const procfs: ProcessTable = {
  scope: () => ({
    boot: read('/proc/sys/kernel/random/boot_id').trim(),
    pidNamespace: fs.readlinkSync('/proc/self/ns/pid').replaceAll(/\D/g, ''),
  }),

  startOf(pid) {
    const fields = statOf(pid);
    return isDead(fields) ? undefined : fields[19];
  },

  withVariable(name) {
    const found = new Map<number, string>();
    for (const pid of allPids()) {
      const entry = read(`/proc/${pid}/environ`)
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
