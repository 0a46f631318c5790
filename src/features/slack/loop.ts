// Does one kind of delivery or reading whenever it is woken, and tries again what fails.
// Each kind has its own loop, so that a rate limit on one holds up no other.
import { MINUTE, SECOND, sleep } from '../../sys/clock.js';
import { isLasting, isUnanswered } from './api.js';

/** `key` stays the same from round to round, for as long as the step is owed. */
export type LoopStep = { key: string; run(): Promise<void> };

type LoopOptions = {
  steps(): LoopStep[];
  /** The least time from a round that had steps to the next. */
  rest: number;
  signal: AbortSignal;
  /** Told after each round of a failure that still stands, or that there is none. */
  report(error: unknown): void;
};

/** `until` is the next try. What Slack has refused for good has none: it waits for the loop's `changes` to move on. */
type Failure = { failures: number; until: number; error: unknown; changes: number };

/** However large a folder has grown, listing it again and again leaves most of the time to the queue. */
const LISTING_REST_FACTOR = 5;

export const backoff = (failures: number): number => Math.min(MINUTE / 2, (SECOND / 4) * 2 ** (failures - 1));

/** `stuck` is when Slack has not answered for too long. */
export type LoopState = 'done' | 'busy' | 'stuck';

export function loopStateAfter(unansweredSince: number | undefined, limitMs: number): LoopState {
  if (unansweredSince === undefined) return 'done';
  return performance.now() - unansweredSince > limitMs ? 'stuck' : 'busy';
}

export class Loop {
  running: Promise<void> | undefined;
  /** Set while a step that got no answer from Slack is due another try. */
  private unansweredSince: number | undefined;
  /** How many steps in a row have got none. */
  private unanswered = 0;
  private wanted = false;
  private failed = new Map<string, Failure>();
  private retry: NodeJS.Timeout | undefined;
  private restUntil = 0;
  private changes = 0;

  constructor(private readonly options: LoopOptions) {
    options.signal.addEventListener('abort', () => clearTimeout(this.retry));
  }

  wake(): void {
    this.wanted = true;
    this.running ??= this.run();
  }

  /** Something has changed, so what Slack has refused is worth one more try. */
  tryRefusedAgain(): void {
    this.changes++;
    if ([...this.failed.values()].some(({ until }) => until === Infinity)) this.wake();
  }

  /** `stuck` is when Slack has not answered for `limitMs`, and no other step is getting through. */
  state(limitMs: number): LoopState {
    const state = loopStateAfter(this.unansweredSince, limitMs);
    return this.running && (state !== 'stuck' || this.unanswered < 2) ? 'busy' : state;
  }

  private async run(): Promise<void> {
    const { signal, rest } = this.options;
    do {
      await sleep(Math.max(0, this.restUntil - performance.now()), signal);
      this.wanted = false;
      if (signal.aborted) break;
      const began = performance.now();
      const steps = this.steps();
      const pause = Math.max((performance.now() - began) * LISTING_REST_FACTOR, steps.length > 0 ? rest : 0);
      await this.round(steps);
      this.restUntil = performance.now() + pause;
    } while (this.wanted && !signal.aborted);
    this.running = undefined;
  }

  /** A step that fails waits for its own next try, while the others go on. */
  private async round(steps: LoopStep[]): Promise<void> {
    const { signal, report } = this.options;
    const stillFailing = new Map<string, Failure>();
    this.unanswered = 0;
    for (const { key, run } of steps) {
      const before = this.failed.get(key);
      const { changes } = this;
      if (before && (before.until === Infinity ? before.changes === changes : before.until > performance.now())) {
        stillFailing.set(key, before);
        continue;
      }
      if (this.unanswered > 1) await sleep(backoff(this.unanswered - 1), signal);
      if (signal.aborted) return;
      try {
        await run();
        this.unanswered = 0;
      } catch (error) {
        const failures = (before?.failures ?? 0) + 1;
        const until = isLasting(error) ? Infinity : performance.now() + backoff(failures);
        stillFailing.set(key, { failures, error, until, changes });
        if (isUnanswered(error)) {
          this.unanswered++;
          this.unansweredSince ??= performance.now();
        }
        if (this.unanswered > 1 && !signal.aborted) report(error);
      }
    }
    if (signal.aborted) return;
    this.failed = stillFailing;
    const failed = [...stillFailing.values()];
    if (failed.some(({ until, changes }) => until === Infinity && changes !== this.changes)) this.wanted = true;
    if (!failed.some(({ error }) => isUnanswered(error))) this.unansweredSince = undefined;
    // One lost reply is not worth a person's attention.
    report(failed.find(({ failures, error }) => failures > 1 || !isUnanswered(error))?.error);
    clearTimeout(this.retry);
    const next = failed.reduce((soonest, { until }) => Math.min(soonest, until), Infinity);
    if (next < Infinity) this.retry = setTimeout(() => this.wake(), Math.max(1, next - performance.now() + 1));
  }

  private steps(): LoopStep[] {
    try {
      return this.options.steps();
    } catch (error) {
      return [{ key: 'listing', run: () => Promise.reject(error) }];
    }
  }
}
