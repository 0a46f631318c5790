import { cachesMayLie, revalidate } from '../sys/caches.js';
import { DAY } from '../sys/clock.js';
import { stat } from '../sys/read.js';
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

// Decides when each duty runs.

/** A duty that changes keep waking takes no more than a tenth of the time, however large its job has grown. */
const REST_FACTOR = 10;

type Turn = {
  duty: Duty;
  lastStart: number;
  restUntil: number;
  wanted: boolean;
  next?: number;
  running?: Promise<void>;
  timer?: NodeJS.Timeout;
};

export class DutyScheduler {
  private readonly turns: Turn[];
  private readonly seen = new Map<string, { mtime: number | undefined; changed: boolean }>();
  private stopped = false;

  constructor(
    duties: Duty[],
    private readonly onError: (duty: string, error: unknown) => void,
  ) {
    this.turns = duties.map((duty) => ({ duty, lastStart: 0, restUntil: 0, wanted: false }));
    for (const directory of duties.flatMap(({ watches = [] }) => watches)) {
      this.seen.set(directory, { mtime: stat(directory)?.mtimeMs, changed: false });
    }
  }

  /** Runs every duty, in order, and waits for them. */
  async runAll(): Promise<void> {
    for (const turn of this.turns) {
      await turn.running;
      await this.start(turn);
    }
  }

  /** Starts the duties that are due. Comparing times costs microseconds, and works where no events arrive. */
  pulse(tick: number): void {
    const changed = [...this.seen.keys()].filter((directory) => this.hasChanged(directory));
    const now = performance.now();
    for (const turn of this.turns) {
      const { duty } = turn;
      turn.wanted ||= changed.length > 0 && !!duty.watches?.some((directory) => changed.includes(directory));
      // A pulse may come a little early.
      const elapsed = (now - turn.lastStart) / 0.95;
      const isDue = elapsed >= tick || (elapsed >= (duty.every ?? tick) && isAwake(duty));
      if (isDue || (turn.wanted && now >= turn.restUntil)) void this.start(turn);
    }
  }

  /** For a change that this process made itself, which need not wait for the pulse. */
  noteChange(directory: string): void {
    for (const turn of this.turns.filter(({ duty }) => duty.watches?.includes(directory))) {
      turn.wanted = true;
      if (performance.now() >= turn.restUntil) setImmediate(() => turn.wanted && void this.start(turn));
    }
  }

  /** The times for which duties have said that the machine must be on. */
  appointments(): number[] {
    return this.turns.flatMap(({ duty, next }) => (duty.needsMachine && next) || []);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    for (const turn of this.turns) clearTimeout(turn.timer);
    await Promise.all(this.turns.map(({ duty }) => duty.stop?.().catch((error) => this.onError(duty.name, error))));
    await Promise.all(this.turns.map(({ running }) => running));
  }

  /** A change also counts at the next look, since a second one in the same clock step leaves the same time. */
  private hasChanged(directory: string): boolean {
    const before = this.seen.get(directory);
    if (cachesMayLie()) revalidate(directory);
    const mtime = stat(directory)?.mtimeMs;
    const changed = mtime !== before?.mtime;
    if (changed || before?.changed) this.seen.set(directory, { mtime, changed });
    return changed || !!before?.changed;
  }

  private start(turn: Turn): Promise<void> | undefined {
    if (this.stopped || turn.running) return turn.running;
    Object.assign(turn, { wanted: false, lastStart: performance.now() });
    turn.running = this.run(turn).finally(() => {
      const now = performance.now();
      Object.assign(turn, { running: undefined, restUntil: now + (now - turn.lastStart) * REST_FACTOR });
    });
    return turn.running;
  }

  private async run(turn: Turn): Promise<void> {
    try {
      const next = await turn.duty.run(Date.now());
      clearTimeout(turn.timer);
      turn.next = typeof next === 'number' ? next : undefined;
      if (typeof next !== 'number' || this.stopped) return;
      turn.timer = setTimeout(() => void this.start(turn), Math.min(DAY, Math.max(1, next - Date.now() + 1)));
    } catch (error) {
      this.onError(turn.duty.name, error);
    }
  }
}

/** A duty that cannot tell runs, and meets the error where it is reported and holds up no other. */
function isAwake(duty: Duty): boolean {
  try {
    return duty.while?.() ?? true;
  } catch {
    return true;
  }
}
