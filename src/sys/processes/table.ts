import { procfs } from './procfs.js';
import { ps } from './ps.js';

/** What the operating system says about its processes. */
export type ProcessTable = {
  /** Process ids mean the same thing to two processes only if both parts match. */
  scope(): { boot: string; pidNamespace: string };
  /** Tells a process from a later one with its id. Undefined when it is gone or a zombie. */
  startOf(pid: number): string | undefined;
  /** Each live process that has the environment variable, with its value. */
  withVariable(name: string): Map<number, string>;
  /** The inodes of files under `directory` that some process has open for writing. */
  inodesBeingWritten(directory: string): Set<number>;
};

export const processTable: ProcessTable = process.platform === 'linux' ? procfs : ps;
