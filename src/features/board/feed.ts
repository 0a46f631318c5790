// One overview for every open page. It is worked out only while a page is asking.

import type { Session } from '../../ops/base/session.js';
import { changesOf } from '../../queue/changes.js';
import { LIVE_STATES } from '../../queue/layout.js';
import { SECOND, sleep } from '../../sys/clock.js';
import { digest } from '../../sys/random.js';
import { stat } from '../../sys/read.js';
import { type BoardOverview, overview } from './operations/overview.js';

const LOOK_EVERY_MS = SECOND / 10;
/** Output, edits in place and a daemon's death change no task folder. */
const FRESH_MS = { busy: SECOND, idle: 2 * SECOND };
/** The process may be a daemon, so a slow reading is followed by a rest this many times as long. */
const REST_FACTOR = { changed: 4, unchanged: 30 };

export type BoardSnapshot = { version: string; overview: BoardOverview };
type Reading = BoardSnapshot & { stamp: string; restUntil: number; freshUntil: number };

export class Feed {
  private last: Reading | undefined;
  private reading: Promise<Reading> | undefined;

  constructor(private readonly session: Session) {}

  /** Gives the overview once it differs from the version seen, or as it is when `signal` aborts. */
  async after(seen: string | undefined, signal: AbortSignal): Promise<BoardSnapshot> {
    for (; ; await sleep(LOOK_EVERY_MS, signal)) {
      const { version, overview } = await this.current();
      if (version !== seen || signal.aborted) return { version, overview };
    }
  }

  /** A person who has just done something should see it at once. */
  expire(): void {
    this.last = undefined;
  }

  private async current(): Promise<Reading> {
    const [{ last }, now] = [this, performance.now()];
    if (last && (now < last.restUntil || (now < last.freshUntil && last.stamp === this.stamp()))) return last;
    this.reading ??= this.read().finally(() => {
      this.reading = undefined;
    });
    return this.reading;
  }

  private async read(): Promise<Reading> {
    const [start, stamp] = [performance.now(), this.stamp()];
    const seen = await this.session.call(overview, {});
    const end = performance.now();
    this.last = {
      overview: seen,
      version: digest(JSON.stringify(seen)),
      stamp,
      restUntil: end + (end - start) * REST_FACTOR.changed,
      freshUntil:
        end + Math.max(seen.counts.doing > 0 ? FRESH_MS.busy : FRESH_MS.idle, (end - start) * REST_FACTOR.unchanged),
    };
    return this.last;
  }

  /** Comparing times works where no file events arrive, as on a shared filesystem. */
  private stamp(): string {
    const { layout } = this.session.workplace;
    const folders = [...LIVE_STATES.map((state) => layout[state]), changesOf(layout)];
    return folders.map((folder) => stat(folder)?.mtimeMs).join();
  }
}
