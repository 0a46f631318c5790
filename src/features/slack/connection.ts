// The office's one connection to Slack, and the loops that feed it.

import { setMaxListeners } from 'node:events';
import type { OfficeEvent } from '../../engine/events.js';
import type { Lease } from '../../queue/lease.js';
import { MINUTE, SECOND, sleep, within } from '../../sys/clock.js';
import { messageOf } from '../../sys/errors.js';
import { isUnanswered, runSocket, SlackApi, SlackError } from './api.js';
import type { LoopName, Slack } from './context.js';
import type { HealthReport } from './health.js';
import { catchUp, markFirstStart } from './in/catch-up.js';
import { Intake } from './in/intake.js';
import type { Envelope } from './in/message.js';
import { backoff, Loop, type LoopStep, loopStateAfter } from './loop.js';
import { changeSteps } from './out/changes.js';
import { noticeSteps } from './out/notices.js';
import { reactionSteps, replySteps } from './out/post.js';
import { progressSteps, reportSteps } from './out/reports.js';
import { type SlackProblem, slackProblem } from './problems.js';
import type { Credentials, SlackSettings } from './settings.js';
import { Threads } from './threads.js';

type ConnectionOptions = Pick<Slack, 'workplace' | 'features' | 'log' | 'settings'> & {
  health: HealthReport;
  lease: Lease;
  credentials: Credentials;
  /** The daemon is waiting to end, so nothing is spaced out. */
  drains: boolean;
};

/** A socket can look healthy and hear nothing, so the history is read now and then as well. */
const CROSS_CHECK_MS = 15 * MINUTE;
/** Slack allows about fifty edits a minute. */
const PROGRESS_REST_MS = 1.2 * SECOND;
const CHANGES_REST_MS = SECOND / 2;
const FLUSH_MS = 3 * SECOND;
/** Long enough for the network of a machine that has just started. */
const PATIENCE_MS = 30 * SECOND;
const KEEPS_TRYING = 'intray keeps trying; see: intray doctor';
const OPENS_CHANNEL = /^(channel|group)_(join|unarchive|posting_permissions)$/;

export class Connection {
  private readonly closing = new AbortController();
  private readonly slack: Slack;
  private readonly intake: Intake;
  private readonly loops: Record<LoopName, Loop>;
  private connecting: Promise<void> | undefined;
  private crossCheck: NodeJS.Timeout | undefined;
  private hasTried = false;
  /** Set while Slack gives no answer to the first call, without which no loop can begin. */
  private unansweredSince: number | undefined;

  constructor(private readonly options: ConnectionOptions) {
    const { credentials, lease, drains, health: _, ...shared } = options;
    const { signal } = this.closing;
    setMaxListeners(0, signal);
    const slack: Slack = {
      ...shared,
      api: new SlackApi(credentials, signal, () => lease.isHeld()),
      wake: (name) => this.wake(name),
      threads: new Threads(shared.workplace),
      bot: '',
      connectedAt: 0,
      alerted: new Set(),
      noticesPosted: async () => {
        const posting = [this.loops.notices, this.loops.changes].flatMap(({ running }) => running ?? []);
        return posting.length > 0 && within(2 * SECOND, Promise.all(posting));
      },
    };
    this.slack = slack;
    this.intake = new Intake(slack);
    const loop = (name: LoopName, steps: (slack: Slack) => LoopStep[], rest: number = 0): Loop =>
      new Loop({ steps: () => steps(slack), rest, signal, report: (error) => this.report(name, error) });
    this.loops = {
      'catch-up': loop('catch-up', () => [{ key: 'all', run: () => catchUp(slack, this.intake) }], SECOND),
      reactions: loop('reactions', reactionSteps),
      replies: loop('replies', replySteps),
      notices: loop('notices', noticeSteps),
      reports: loop('reports', reportSteps),
      progress: loop('progress', progressSteps, drains ? 0 : PROGRESS_REST_MS),
      changes: loop('changes', changeSteps(), drains ? 0 : CHANGES_REST_MS),
    };
  }

  /** Does not wait for Slack, which may be down. */
  async open(): Promise<void> {
    await markFirstStart(this.slack);
    if (this.closing.signal.aborted) return;
    this.slack.workplace.listeners.add(this.onEvent);
    this.crossCheck = setInterval(() => {
      this.loops['catch-up'].tryRefusedAgain();
      this.wake('catch-up');
    }, CROSS_CHECK_MS);
    this.connecting = this.stayConnected();
  }

  configure(settings: SlackSettings): void {
    const hasMoved = settings.channel !== this.slack.settings.channel;
    this.slack.settings = settings;
    if (!hasMoved) return;
    this.tryRefusedAgain();
    this.wake('catch-up');
  }

  /** Looks for anything to post. */
  deliver(): void {
    this.wake('notices', 'reports', 'progress', 'changes');
  }

  /**
   * Waits until all is read and posted, however long a rate limit makes that. What Slack refuses is not waited for.
   * False if it gave up, since Slack has not answered for half a minute.
   */
  async settled(): Promise<boolean> {
    for (; !this.closing.signal.aborted; await sleep(20)) {
      const states = [
        loopStateAfter(this.unansweredSince, PATIENCE_MS),
        ...Object.values(this.loops).map((loop) => loop.state(PATIENCE_MS)),
      ];
      const isBusy = !this.hasTried || this.intake.working().length > 0 || states.includes('busy');
      if (!isBusy) return !states.includes('stuck');
    }
    return true;
  }

  /** The machine may be about to go off for days, so what has just finished gets a moment to go out. */
  async flush(): Promise<void> {
    this.wake('notices', 'reports');
    const { replies, notices, reports, changes } = this.loops;
    const posting = Promise.all([replies.running, notices.running, reports.running]).then(() => {
      this.wake('changes');
      return changes.running;
    });
    await within(FLUSH_MS, posting);
  }

  async close(): Promise<void> {
    this.closing.abort();
    clearInterval(this.crossCheck);
    this.slack.workplace.listeners.delete(this.onEvent);
    await within(15 * SECOND, Promise.allSettled([this.connecting, ...this.working()]));
  }

  private async stayConnected(): Promise<void> {
    const { slack, closing } = this;
    for (let failures = 0; !closing.signal.aborted; failures++) {
      try {
        slack.bot ||= (await slack.api.call<{ user_id: string }>('auth.test')).user_id;
        await runSocket(slack.api, { onOpen: () => this.opened(), onEnvelope: (body) => this.receive(body) });
        if (Date.now() - slack.connectedAt > SECOND) failures = 0;
      } catch (error) {
        this.report('connection', error);
        // Without a socket there is still the history to read, and posting works.
        if (!this.hasTried || this.unansweredSince !== undefined) this.wakeAll();
        this.unansweredSince =
          !slack.bot && isUnanswered(error) ? (this.unansweredSince ?? performance.now()) : undefined;
      }
      this.hasTried = true;
      await sleep(failures === 0 ? 0 : backoff(failures), closing.signal);
    }
  }

  private opened(): void {
    if (this.slack.connectedAt === 0) this.slack.log.info('Connected to Slack.');
    this.slack.connectedAt = Date.now();
    this.report('connection', undefined);
    this.tryRefusedAgain();
    this.wakeAll();
    this.hasTried = true;
    this.unansweredSince = undefined;
  }

  private async receive(body: unknown): Promise<boolean> {
    if (this.closing.signal.aborted || !this.options.lease.isHeld()) return false;
    const { event } = (body ?? {}) as Envelope;
    const isByAllowed = this.slack.settings.allow.includes(event?.user ?? '');
    if (isByAllowed || OPENS_CHANNEL.test(event?.subtype ?? '')) this.tryRefusedAgain();
    try {
      await this.intake.envelope(body);
      return true;
    } catch (error) {
      this.slack.log.warn(`A message from Slack will be read again. ${this.problemOf(error).params.text}`);
      this.wake('catch-up');
      return false;
    }
  }

  private readonly onEvent = ({ type, state }: OfficeEvent): void => {
    if (type === 'notice') this.wake('notices', 'changes');
    if (state === 'done') this.wake('reports');
  };

  private tryRefusedAgain(): void {
    for (const loop of Object.values(this.loops)) loop.tryRefusedAgain();
  }

  private wakeAll(): void {
    this.wake(...(Object.keys(this.loops) as LoopName[]));
  }

  private wake(...names: LoopName[]): void {
    if (this.slack.bot) for (const name of names) this.loops[name].wake();
  }

  private working(): Promise<unknown>[] {
    return [...Object.values(this.loops).flatMap(({ running }) => running ?? []), ...this.intake.working()];
  }

  private report(source: string, error: unknown): void {
    if (!this.closing.signal.aborted) this.options.health.set(source, error ? this.problemOf(error) : undefined);
  }

  private problemOf(error: unknown): SlackProblem {
    const failed = `Talking to Slack failed: ${messageOf(error)}`;
    const { code, params } =
      error instanceof SlackError ? error.problem : slackProblem('slack.failed', failed, KEEPS_TRYING);
    return slackProblem(code, this.slack.api.withoutTokens(params.text), params.remedy);
  }
}
