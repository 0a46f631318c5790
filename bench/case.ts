// What a file in cases/ is given. Its default export is `async (bench: Bench) => void`; see cases/output.ts.
import type { BenchOffice, RoleSpec } from './harness/office.js';
import type { Started, StartOptions } from './harness/processes.js';

export type Case = (bench: Bench) => Promise<void>;

export type Bench = {
  /** `--targets`: leave out the peers that no target names. */
  targetsOnly: boolean;
  /** `--quick`: small sizes, for tuning. */
  quick: boolean;
  /** False with `--no-peers`. */
  peers: boolean;
  size<T>(full: T, quick: T): T;
  /** Adds a line to the table. Check that the work was really done first, and throw if it was not. */
  record(row: Row): void;
  skip(what: string, why: string): void;
  /** Runs one part of a case. If it throws, that is reported, the result is undefined and the case goes on. */
  part<T>(what: string, measure: (bench: Bench) => Promise<T>): Promise<T | undefined>;

  // What the rest make is cleaned up, last first, when the part or case ends.
  /** An empty folder, kept until the whole run ends. It is on the checkout's disk: /tmp may be memory, where fsync is free. */
  scratch(): string;
  office(roles: Record<string, RoleSpec>): BenchOffice;
  /** Starts a program in a bare environment. */
  start(argv: string[], options?: StartOptions): Started;
  defer(cleanUp: () => unknown): void;
};

export type Row = {
  work: string;
  /** More is better for a unit that ends in `/s`, less for any other. */
  unit: string;
  /** No value means that it could not be measured. */
  intray?: number;
  /** A peer, a floor, or intray on a smaller input. */
  beside?: { name: string; value: number | undefined };
  target?: Target;
};

export type Target =
  /** At least this many times better than `beside`. */
  | { better: number }
  /** At most this many times worse than `beside`. */
  | { within: number }
  /** Below this figure. */
  | { under: number };

/** Throw it where something that a part needs is missing: that is a skip, not a failure. */
export class Unavailable extends Error {}
