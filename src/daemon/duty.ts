import type { Daemon } from './daemon.js';

/** Something that the daemon does besides running tasks. It runs at start, on every tick, and as it asks below. */
export type Duty = {
  name: string;
  /** Also run this often, in milliseconds. It is rounded up to the daemon's pulse. */
  every?: number;
  /** `every` counts only while this holds, so that an idle daemon does next to nothing. */
  while?(): boolean;
  /** Also run soon after one of these directories has changed. */
  watches?: string[];
  /** The time that it gives is when the machine is next needed, for `up --exit-when-idle`. */
  needsMachine?: boolean;
  /** May give the time at which to run next. A duty never runs twice at once, and a throw is only logged. */
  run(now: number): Promise<unknown>;
  /** Called once when the daemon ends. */
  stop?(): Promise<void>;
};

export type DutyMaker = (daemon: Daemon) => Duty[] | Promise<Duty[]>;
