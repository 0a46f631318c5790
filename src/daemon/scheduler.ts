// Decides when each duty runs.

import { DAY } from '../sys/clock.js';
import { cachesMayLie, revalidate } from '../sys/network/caches.js';
import { stat } from '../sys/read.js';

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
  /** True while it has work going on beside its runs, which a drain and a restart wait for. */
  isBusy?(): boolean;
  /** Called once when the daemon ends. */
  stop?(): Promise<void>;
};

/** However often its directories change, a duty takes no more than a tenth of the time. */
const REST_FACTOR = 10;

type DutyState = {
  duty: Duty;
  lastStart: number;
  restUntil: number;
  wanted: boolean;
  next?: number;
  running?: Promise<void>;
  timer?: NodeJS.Timeout;
};

export class DutyScheduler {
  private readonly states: DutyState[];
  private readonly seen = new Map<string, { mtime: number | undefined; changed: boolean }>();
  private stopped = false;

  constructor(
    duties: Duty[],
    private readonly onError: (duty: string, error: unknown) => void,
  ) {
    this.states = duties.map((duty) => ({ duty, lastStart: 0, restUntil: 0, wanted: false }));
    for (const directory of duties.flatMap(({ watches = [] }) => watches)) {
      this.seen.set(directory, { mtime: stat(directory)?.mtimeMs, changed: false });
    }
  }

  /** Runs every duty, in order, and waits for them. */
  async runAll(): Promise<void> {
    for (const state of this.states) {
      await state.running;
      await this.start(state);
    }
  }

  /** Starts the duties that are due. Comparing times costs microseconds, and works where no events arrive. */
  pulse(tick: number): void {
    const changed = [...this.seen.keys()].filter((directory) => this.hasChanged(directory));
    const now = performance.now();
    for (const state of this.states) {
      const { duty } = state;
      state.wanted ||= changed.length > 0 && !!duty.watches?.some((directory) => changed.includes(directory));
      // A pulse may come a little early.
      const elapsed = (now - state.lastStart) / 0.95;
      const isDue = elapsed >= tick || (elapsed >= (duty.every ?? tick) && isAwake(duty));
      if (isDue || (state.wanted && now >= state.restUntil)) void this.start(state);
    }
  }

  /** For a change that need not wait for the pulse. If someone `isWaiting` for it, the duty does not rest first either. */
  noteChange(directory: string, isWaiting: boolean = false): void {
    for (const state of this.states.filter(({ duty }) => duty.watches?.includes(directory))) {
      state.wanted = true;
      const startIfWanted = (): void => void setImmediate(() => state.wanted && void this.start(state));
      if (isWaiting) void Promise.resolve(state.running).then(startIfWanted);
      else if (performance.now() >= state.restUntil) startIfWanted();
    }
  }

  get isBusy(): boolean {
    return this.states.some(({ duty }) => duty.isBusy?.());
  }

  /** The times for which duties have said that the machine must be on. */
  wakeTimes(): number[] {
    return this.states.flatMap(({ duty, next }) => (duty.needsMachine && next) || []);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    for (const state of this.states) clearTimeout(state.timer);
    await Promise.all(this.states.map(({ duty }) => duty.stop?.().catch((error) => this.onError(duty.name, error))));
    await Promise.all(this.states.map(({ running }) => running));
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

  private start(state: DutyState): Promise<void> | undefined {
    if (this.stopped || state.running) return state.running;
    Object.assign(state, { wanted: false, lastStart: performance.now() });
    state.running = this.run(state).finally(() => {
      const now = performance.now();
      Object.assign(state, { running: undefined, restUntil: now + (now - state.lastStart) * REST_FACTOR });
    });
    return state.running;
  }

  private async run(state: DutyState): Promise<void> {
    try {
      const next = await state.duty.run(Date.now());
      clearTimeout(state.timer);
      state.next = typeof next === 'number' ? next : undefined;
      if (typeof next !== 'number' || this.stopped) return;
      state.timer = setTimeout(() => void this.start(state), Math.min(DAY, Math.max(1, next - Date.now() + 1)));
    } catch (error) {
      this.onError(state.duty.name, error);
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
