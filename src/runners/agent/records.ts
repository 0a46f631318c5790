// Reads files that a run can write. It may have left a named pipe or an endless file there, which would hang the
// daemon, or a link to a file that the run itself may not see.

import fs from 'node:fs';
import { GONE, NOT_ALLOWED, tolerating } from '../../sys/errors.js';
import { list } from '../../sys/read.js';
import { isWithin } from '../../sys/sandbox/sandbox.js';

const UNREADABLE = [...GONE, ...NOT_ALLOWED, 'ENXIO', 'ENAMETOOLONG'];
const { O_RDONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;

/** Larger than any conversation. */
export const LARGEST_RECORD = 512 * 1024 * 1024;

export type Limits = { largest: number /** No link may lead out of this folder. */; within?: string };

/** Undefined unless it is an ordinary file within the limits. `read` must stop at `size`, since the file may grow. */
export function reading<T>(file: string, limits: Limits, read: (fd: number, size: number) => T): T | undefined {
  const { largest, within } = limits;
  const fd = tolerating(UNREADABLE, () => fs.openSync(file, O_RDONLY | O_NONBLOCK | (within ? O_NOFOLLOW : 0)));
  if (fd === undefined) return undefined;
  try {
    const stats = fs.fstatSync(fd);
    // Asked of the open file, since the run can swap a folder for a link at any moment. Only Linux has sandboxes.
    const isInside = !within || isWithin(fs.realpathSync(within), fs.readlinkSync(`/proc/self/fd/${fd}`));
    return stats.isFile() && stats.size <= largest && isInside ? read(fd, stats.size) : undefined;
  } finally {
    fs.closeSync(fd);
  }
}

export function bytesIn(file: string, limits: Limits): Buffer | undefined {
  return reading(file, limits, (fd, size) => {
    const bytes = Buffer.allocUnsafe(size);
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, size, 0));
  });
}

export function namesIn(folder: string): string[] {
  return tolerating(UNREADABLE, () => list(folder)) ?? [];
}
