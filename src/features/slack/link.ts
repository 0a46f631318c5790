// The office's one connection to Slack, and the loops that feed it.

import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { OfficeEvent } from '../../engine/events.js';
import type { Workplace } from '../../engine/workplace.js';
import type { Feature } from '../../ops/base/feature.js';
import type { Lease } from '../../queue/lease.js';
import { MINUTE, SECOND, sleep, within } from '../../sys/clock.js';
import { messageOf } from '../../sys/errors.js';
import { Api, isUnanswered, SlackError } from './api.js';
import type { HealthReport } from './health.js';
import { markFirstStart } from './in/bookmark.js';
import { catchUp } from './in/catch-up.js';
import { Intake } from './in/intake.js';
import type { Envelope } from './in/message.js';
import type { Line, LoopName } from './line.js';
import { backoff, type Errand, Loop, standingSince } from './loop.js';
import { noticeErrands } from './out/notices.js';
import { reactionErrands, replyErrands } from './out/outbox.js';
import { progressErrands } from './out/progress.js';
import { reportErrands } from './out/reports.js';
import type { Trouble } from './problems.js';
import type { Credentials, SlackSettings } from './settings.js';
import { runSocket } from './socket.js';
import { Threads } from './threads.js';

export type LinkOptions = {
  workplace: Workplace;
  features: readonly Feature[];
  log: Logger;
  health: HealthReport;
  lease: Lease;
  settings: SlackSettings;
  credentials: Credentials;
  /** The daemon is waiting to end, so nothing is spaced out. */
  drains: boolean;
};

/** A socket can look healthy and hear nothing, so the history is read now and then as well. */
const CROSS_CHECK_MS = 15 * MINUTE;
/** Slack allows about fifty edits a minute. */
const PROGRESS_REST_MS = 1.2 * SECOND;
const LAST_WORDS_MS = 3 * SECOND;
/** Long enough for the network of a machine that has just started. */
const PATIENCE_MS = 30 * SECOND;
const OPENS_CHANNEL = /^(channel|group)_(join|unarchive|posting_permissions)$/;

export class Link {
  private readonly closing = new AbortController();
  private readonly line: Line;
  private readonly intake: Intake;
  private readonly loops: Record<LoopName, Loop>;
  private connecting: Promise<void> | undefined;
  private crossCheck: NodeJS.Timeout | undefined;
  private hasTried = false;
  /** Set while Slack gives no answer to the first call, without which no loop can begin. */
  private unansweredSince: number | undefined;

  constructor(private readonly options: LinkOptions) {
    const { workplace, features, log, settings, credentials, lease, drains } = options;
    const { signal } = this.closing;
    setMaxListeners(0, signal);
    const api = new Api(credentials, signal, () => lease.isHeld());
    const wake = (name: LoopName): void => this.wake(name);
    const line: Line = {
      workplace,
      features,
      log,
      settings,
      api,
      wake,
      threads: new Threads(workplace),
      bot: '',
      connectedAt: 0,
      alerted: new Set(),
      noticesPosted: async () => this.loops.notices.running && within(2 * SECOND, this.loops.notices.running),
    };
    this.line = line;
    this.intake = new Intake(line);
    const loop = (name: LoopName, errands: (line: Line) => Errand[], rest: number = 0): Loop =>
      new Loop({ errands: () => errands(line), rest, signal, report: (error) => this.report(name, error) });
    this.loops = {
      'catch-up': loop('catch-up', () => [{ key: 'all', run: () => catchUp(line, this.intake) }], SECOND),
      reactions: loop('reactions', reactionErrands),
      replies: loop('replies', replyErrands),
      notices: loop('notices', noticeErrands),
      reports: loop('reports', reportErrands),
      progress: loop('progress', progressErrands, drains ? 0 : PROGRESS_REST_MS),
    };
  }

  /** Does not wait for Slack, which may be down. */
  async open(): Promise<void> {
    await markFirstStart(this.line);
    if (this.closing.signal.aborted) return;
    this.line.workplace.listeners.add(this.onEvent);
    this.crossCheck = setInterval(() => {
      this.loops['catch-up'].tryRefusedAgain();
      this.wake('catch-up');
    }, CROSS_CHECK_MS);
    this.connecting = this.stayConnected();
  }

  configure(settings: SlackSettings): void {
    const hasMoved = settings.channel !== this.line.settings.channel;
    this.line.settings = settings;
    if (!hasMoved) return;
    this.tryRefusedAgain();
    this.wake('catch-up');
  }

  /** Looks for anything to post. */
  deliver(): void {
    this.wake('notices', 'reports', 'progress');
  }

  /**
   * Waits until all is read and posted, however long a rate limit makes that. What Slack refuses is not waited for.
   * False if it gave up, since Slack has not answered for half a minute.
   */
  async settled(): Promise<boolean> {
    for (; !this.closing.signal.aborted; await sleep(20)) {
      const standings = [
        standingSince(this.unansweredSince, PATIENCE_MS),
        ...Object.values(this.loops).map((loop) => loop.standing(PATIENCE_MS)),
      ];
      const isBusy = !this.hasTried || this.intake.working().length > 0 || standings.includes('busy');
      if (!isBusy) return !standings.includes('stuck');
    }
    return true;
  }

  /** The machine may be about to go off for days, so what has just finished gets a moment to go out. */
  async flush(): Promise<void> {
    this.wake('notices', 'reports');
    const { replies, notices, reports } = this.loops;
    await within(LAST_WORDS_MS, Promise.all([replies.running, notices.running, reports.running]));
  }

  async close(): Promise<void> {
    this.closing.abort();
    clearInterval(this.crossCheck);
    this.line.workplace.listeners.delete(this.onEvent);
    await within(15 * SECOND, Promise.allSettled([this.connecting, ...this.working()]));
  }

  private async stayConnected(): Promise<void> {
    const { line, closing } = this;
    for (let failures = 0; !closing.signal.aborted; failures++) {
      try {
        line.bot ||= (await line.api.call<{ user_id: string }>('auth.test')).user_id;
        await runSocket(line.api, { onOpen: () => this.opened(), onEnvelope: (body) => this.receive(body) });
        if (Date.now() - line.connectedAt > SECOND) failures = 0;
      } catch (error) {
        this.report('connection', error);
        // Without a socket there is still the history to read, and posting works.
        if (!this.hasTried || this.unansweredSince !== undefined) this.wakeAll();
        this.unansweredSince =
          !line.bot && isUnanswered(error) ? (this.unansweredSince ?? performance.now()) : undefined;
      }
      this.hasTried = true;
      await sleep(failures === 0 ? 0 : backoff(failures), closing.signal);
    }
  }

  private opened(): void {
    if (this.line.connectedAt === 0) this.line.log.info('Connected to Slack.');
    this.line.connectedAt = Date.now();
    this.report('connection', undefined);
    this.tryRefusedAgain();
    this.wakeAll();
    this.hasTried = true;
    this.unansweredSince = undefined;
  }

  private async receive(body: unknown): Promise<boolean> {
    if (this.closing.signal.aborted || !this.options.lease.isHeld()) return false;
    const { event } = (body ?? {}) as Envelope;
    const isOwnersWord = this.line.settings.allow.includes(event?.user ?? '');
    if (isOwnersWord || OPENS_CHANNEL.test(event?.subtype ?? '')) this.tryRefusedAgain();
    try {
      await this.intake.envelope(body);
      return true;
    } catch (error) {
      this.line.log.warn(`A message from Slack will be read again. ${this.problemOf(error).text}`);
      this.wake('catch-up');
      return false;
    }
  }

  private readonly onEvent = ({ type, state }: OfficeEvent): void => {
    if (type === 'notice') this.wake('notices');
    if (state === 'done') this.wake('reports');
  };

  private tryRefusedAgain(): void {
    for (const loop of Object.values(this.loops)) loop.tryRefusedAgain();
  }

  private wakeAll(): void {
    this.wake(...(Object.keys(this.loops) as LoopName[]));
  }

  private wake(...names: LoopName[]): void {
    if (this.line.bot) for (const name of names) this.loops[name].wake();
  }

  private working(): Promise<unknown>[] {
    return [...Object.values(this.loops).flatMap(({ running }) => running ?? []), ...this.intake.working()];
  }

  private report(source: string, error: unknown): void {
    if (!this.closing.signal.aborted) this.options.health.set(source, error ? this.problemOf(error) : undefined);
  }

  private problemOf(error: unknown): Trouble {
    const { text, remedy } =
      error instanceof SlackError
        ? error.problem
        : { text: `Talking to Slack failed: ${messageOf(error)}`, remedy: 'intray keeps trying; see: intray doctor' };
    return { text: this.line.api.withoutTokens(text), remedy };
  }
}
