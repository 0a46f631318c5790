// Slack's Web API. The client's own retries are off: after a lost reply they would post twice.
import { LogLevel, type Logger as SlackLogger, webApi } from '@slack/bolt';
import { SECOND, sleep } from '../../sys/clock.js';
import { fetchWhole, firstCauseOf } from '../../sys/http.js';
import type { SlackMessage } from './in/message.js';
import { isAboutToken, refusedBySlack, type Trouble, unreachable } from './problems.js';
import type { Credentials } from './settings.js';

/** With a `code`, Slack said no. Without one, the call may or may not have taken effect. */
export class SlackError extends Error {
  constructor(
    readonly problem: Trouble,
    readonly code?: string,
  ) {
    super(problem.text);
  }
}

export const codeOf = (error: unknown): string | undefined => (error instanceof SlackError ? error.code : undefined);

export const isUnanswered = (error: unknown): boolean => error instanceof SlackError && error.code === undefined;

/** Slack would say no again, until a person changes something. A new token makes a new link. */
export function isLasting(error: unknown): boolean {
  const code = codeOf(error);
  return code !== undefined && !isAboutToken(code);
}

export type Place = { channel: string; thread?: string };
type Args = { channel?: string; [name: string]: unknown };
type Page = { response_metadata?: { next_cursor?: string } };

/** Slack's own troubles, which pass. */
const PASSING =
  /^(internal_error|fatal_error|service_unavailable|request_timeout|rate_?limited|team_added_to_org|org_login_required)$/;

/** Failures are told in intray's words, and the library's own lines could hold a socket's address or a message. */
const silence = (): void => {};
export const silentLogger: SlackLogger = {
  ...{ debug: silence, info: silence, warn: silence, error: silence, setLevel: silence, setName: silence },
  getLevel: () => LogLevel.ERROR,
};

export class Api {
  private readonly client: webApi.WebClient;

  constructor(
    readonly credentials: Credentials,
    readonly signal: AbortSignal,
    private readonly mayCall: () => boolean,
  ) {
    this.client = new webApi.WebClient(credentials.botToken, { ...this.clientOptions(), logger: silentLogger });
  }

  clientOptions(): webApi.WebClientOptions {
    return {
      slackApiUrl: this.credentials.apiUrl,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      // Ends when the link closes, so that no call keeps the daemon from exiting.
      fetch: (url, init) => fetchWhole(url, init as RequestInit, { timeout: 30 * SECOND, signal: this.signal }),
    };
  }

  call<Result>(method: string, args: Args = {}): Promise<Result> {
    return this.patiently(method, args.channel, () => this.client.apiCall(method, args) as Promise<Result>);
  }

  async upload({ channel, thread }: Place, filename: string, content: string): Promise<void> {
    const file = { channel_id: channel, filename, file: Buffer.from(content) };
    const args = thread ? { ...file, thread_ts: thread } : file;
    await this.patiently('files.upload', channel, () => this.client.filesUploadV2(args));
  }

  /** A thread with its first message, or a channel without its replies; oldest first. */
  async messages({ channel, thread }: Place, oldest?: string): Promise<SlackMessage[]> {
    const method = thread ? 'conversations.replies' : 'conversations.history';
    const args = { channel, ts: thread, oldest, include_all_metadata: true };
    const pages = await this.pages<{ messages?: SlackMessage[] }>(method, args);
    return pages.flatMap(({ messages = [] }) => messages).sort((a, b) => Number(a.ts) - Number(b.ts));
  }

  async pages<Result>(method: string, args: Args): Promise<Result[]> {
    const pages: Result[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.call<Result & Page>(method, { ...args, cursor, limit: 200 });
      pages.push(page);
      cursor = page.response_metadata?.next_cursor;
    } while (cursor);
    return pages;
  }

  withoutTokens(text: string): string {
    return text.replaceAll(this.credentials.botToken, '[token]').replaceAll(this.credentials.appToken, '[token]');
  }

  /** A call that met the rate limit did nothing, so it is safe to repeat. */
  private async patiently<Result>(
    method: string,
    channel: string | undefined,
    call: () => Promise<Result>,
  ): Promise<Result> {
    for (;;) {
      if (!this.mayCall()) throw new Error('Another daemon talks to Slack now.');
      try {
        return await call();
      } catch (error) {
        if (!(error instanceof webApi.WebAPIRateLimitedError)) throw slackErrorOf(error, method, channel);
        await sleep(error.retryAfter * SECOND, this.signal);
      }
    }
  }
}

export function slackErrorOf(error: unknown, method: string, channel?: string): SlackError {
  const code = error instanceof webApi.WebAPIPlatformError ? error.data.error : undefined;
  if (code && !PASSING.test(code)) return new SlackError(refusedBySlack(method, code, channel), code);
  return new SlackError(unreachable(code ?? firstCauseOf(error)));
}
