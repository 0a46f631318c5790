// One kind of errand, done whenever it is woken. Each kind has a loop, so that a rate limit on one holds up no other.
import { MINUTE, SECOND, sleep } from '../../sys/clock.js';
import { isLasting, isUnanswered } from './api.js';

/** `key` stays the same from round to round, for as long as the errand is owed. */
export type Errand = { key: string; run(): Promise<void> };

export type LoopOptions = {
  errands(): Errand[];
  /** The least time from a round that had errands to the next. */
  rest: number;
  signal: AbortSignal;
  /** Told after each round of a failure that still stands, or that there is none. */
  report(error: unknown): void;
};

/** What Slack has refused for good has no time for a next try. `changes` is the loop's count when it was tried. */
type Setback = { failures: number; until: number; error: unknown; changes: number };

/** However large a folder has grown, listing it again and again leaves most of the time to the queue. */
const LISTING_REST_FACTOR = 5;

export const backoff = (failures: number): number => Math.min(MINUTE / 2, (SECOND / 4) * 2 ** (failures - 1));

export type Standing = 'done' | 'busy' | 'stuck';

export function standingSince(unansweredSince: number | undefined, patience: number): Standing {
  if (unansweredSince === undefined) return 'done';
  return performance.now() - unansweredSince > patience ? 'stuck' : 'busy';
}

export class Loop {
  running: Promise<void> | undefined;
  /** Set while an errand that got no answer from Slack is due another try. */
  private unansweredSince: number | undefined;
  /** How many errands in a row have got none. */
  private unanswered = 0;
  private wanted = false;
  private setbacks = new Map<string, Setback>();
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
    if ([...this.setbacks.values()].some(({ until }) => until === Infinity)) this.wake();
  }

  /** `stuck` is when Slack has not answered for `patience`, and no other errand is getting through. */
  standing(patience: number): Standing {
    const standing = standingSince(this.unansweredSince, patience);
    return this.running && (standing !== 'stuck' || this.unanswered < 2) ? 'busy' : standing;
  }

  private async run(): Promise<void> {
    const { signal, rest } = this.options;
    do {
      await sleep(Math.max(0, this.restUntil - performance.now()), signal);
      this.wanted = false;
      if (signal.aborted) break;
      const began = performance.now();
      const errands = this.errands();
      const pause = Math.max((performance.now() - began) * LISTING_REST_FACTOR, errands.length > 0 ? rest : 0);
      await this.round(errands);
      this.restUntil = performance.now() + pause;
    } while (this.wanted && !signal.aborted);
    this.running = undefined;
  }

  /** An errand that fails waits for its own next try, while the others go on. */
  private async round(errands: Errand[]): Promise<void> {
    const { signal, report } = this.options;
    const standing = new Map<string, Setback>();
    this.unanswered = 0;
    for (const { key, run } of errands) {
      const before = this.setbacks.get(key);
      const { changes } = this;
      if (before && (before.until === Infinity ? before.changes === changes : before.until > performance.now())) {
        standing.set(key, before);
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
        standing.set(key, { failures, error, until, changes });
        if (isUnanswered(error)) {
          this.unanswered++;
          this.unansweredSince ??= performance.now();
        }
        if (this.unanswered > 1 && !signal.aborted) report(error);
      }
    }
    if (signal.aborted) return;
    this.setbacks = standing;
    const setbacks = [...standing.values()];
    if (setbacks.some(({ until, changes }) => until === Infinity && changes !== this.changes)) this.wanted = true;
    if (!setbacks.some(({ error }) => isUnanswered(error))) this.unansweredSince = undefined;
    // One lost reply is not worth a person's attention.
    report(setbacks.find(({ failures, error }) => failures > 1 || !isUnanswered(error))?.error);
    clearTimeout(this.retry);
    const next = setbacks.reduce((soonest, { until }) => Math.min(soonest, until), Infinity);
    if (next < Infinity) this.retry = setTimeout(() => this.wake(), Math.max(1, next - performance.now() + 1));
  }

  private errands(): Errand[] {
    try {
      return this.options.errands();
    } catch (error) {
      return [{ key: 'listing', run: () => Promise.reject(error) }];
    }
  }
}
