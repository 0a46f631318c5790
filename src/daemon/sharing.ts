// What a daemon does differently when other machines use its office. No events cross hosts, so it polls.
import fs from 'node:fs';
import type { Logger } from 'pino';
import type { Workplace } from '../engine/workplace.js';
import { declareSharing } from '../queue/layout.js';
import { SECOND, sleep } from '../sys/clock.js';
import { isNetworkMount, mountOf } from '../sys/filesystem.js';

const POLL_EVERY_MS = SECOND / 5;
/** Listing a long backlog takes no more than a quarter of the time. */
const REST_FACTOR = 3;

export class Sharing {
  private shared: boolean | undefined;
  private networkType: string | undefined;
  private polling: AbortController | undefined;
  private isClosed = false;

  constructor(
    private readonly workplace: Workplace,
    private readonly log: Logger,
    private readonly look: () => Promise<void>,
  ) {}

  get isOn(): boolean {
    return this.shared === true;
  }

  /** Follows COMPANY.md. A network mount counts as shared whatever that says. */
  refresh(): void {
    const { office, layout } = this.workplace;
    if (this.shared === undefined) {
      const mount = mountOf(fs.realpathSync(layout.tasks));
      this.networkType = isNetworkMount(mount) ? mount?.type : undefined;
    }
    const declared = office.company.shared;
    const shared = declared || this.networkType !== undefined;
    if (shared === this.shared || this.isClosed) return;
    declareSharing(layout, shared);
    this.shared = shared;
    this.polling?.abort();
    if (!shared) return;
    if (!declared) {
      this.log.warn(
        `The office is on a network mount (${this.networkType}), so this daemon treats it as shared. ` +
          'Add "shared: true" to _shared/COMPANY.md, so that every machine does.',
      );
    }
    this.polling = new AbortController();
    void this.poll(this.polling.signal);
  }

  close(): void {
    this.isClosed = true;
    this.polling?.abort();
  }

  /** `look` must list: a directory's time is cached, and on GlusterFS it stands still for a host whose clock is behind. */
  private async poll(signal: AbortSignal): Promise<void> {
    for (let rest = POLL_EVERY_MS; ; ) {
      await sleep(rest, signal);
      if (signal.aborted) return;
      const began = performance.now();
      await this.look();
      const took = performance.now() - began;
      // A look that was held up by an outage, or by other work, says nothing about the next.
      rest = Math.max(POLL_EVERY_MS, Math.min(took * REST_FACTOR, rest * 2));
    }
  }
}
