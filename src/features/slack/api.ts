// Slack's Web API and its socket. The client's own retries are off: after a lost reply they would post twice.
import { LogLevel, type Logger as SlackLogger, SocketModeReceiver, webApi } from '@slack/bolt';
import { SECOND, sleep, within } from '../../sys/clock.js';
import { fetchWhole, firstCauseOf, proxyDispatcher } from '../../sys/http.js';
import type { SlackMessage } from './in/message.js';
import { isAboutToken, refusedBySlack, type SlackProblem, unreachable } from './problems.js';
import type { Credentials } from './settings.js';

/** With a `code`, Slack said no. Without one, the call may or may not have taken effect. */
export class SlackError extends Error {
  constructor(
    readonly problem: SlackProblem,
    readonly code?: string,
  ) {
    super(problem.params.text);
  }
}

export const codeOf = (error: unknown): string | undefined => (error instanceof SlackError ? error.code : undefined);

export const isUnanswered = (error: unknown): boolean => error instanceof SlackError && error.code === undefined;

/** Slack would say no again, until a person changes something. A bad token does not count: a new one reconnects. */
export function isLasting(error: unknown): boolean {
  const code = codeOf(error);
  return code !== undefined && !isAboutToken(code);
}

/** For `catch`, where Slack's no is no harm. A call that got no answer still throws, so that it is tried again. */
export function ignoreRefusal(error: unknown): undefined {
  if (codeOf(error) === undefined) throw error;
}

export type Destination = { channel: string; thread?: string };
type Args = { channel?: string; [name: string]: unknown };
type Page = { response_metadata?: { next_cursor?: string } };

/** Errors on Slack's side, which pass. */
const PASSING =
  /^(internal_error|fatal_error|service_unavailable|request_timeout|rate_?limited|team_added_to_org|org_login_required)$/;

/** Failures are told in intray's words, and the library's own lines could hold a socket's address or a message. */
const silence = (): void => {};
const silentLogger: SlackLogger = {
  ...{ debug: silence, info: silence, warn: silence, error: silence, setLevel: silence, setName: silence },
  getLevel: () => LogLevel.ERROR,
};

export class SlackApi {
  /** When Slack last answered, by its own clock, which also stamps the messages. This machine's may be far off. */
  time: number = Date.now();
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
      fetch: async (url, init) => {
        // Ends when the connection closes, so that no call keeps the daemon from exiting.
        const response = await fetchWhole(url, init as RequestInit, { timeout: 30 * SECOND, signal: this.signal });
        this.time = Date.parse(response.headers.get('date') ?? '') || Date.now();
        return response;
      },
    };
  }

  call<Result>(method: string, args: Args = {}): Promise<Result> {
    return this.withRetry(method, args.channel, () => this.client.apiCall(method, args) as Promise<Result>);
  }

  async upload({ channel, thread }: Destination, filename: string, content: string): Promise<void> {
    const file = { channel_id: channel, filename, file: Buffer.from(content) };
    const args = thread ? { ...file, thread_ts: thread } : file;
    await this.withRetry('files.upload', channel, () => this.client.filesUploadV2(args));
  }

  /** A thread with its first message, or a channel without its replies; oldest first. */
  async messages({ channel, thread }: Destination, oldest?: string): Promise<SlackMessage[]> {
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
  private async withRetry<T>(method: string, channel: string | undefined, call: () => Promise<T>): Promise<T> {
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

function slackErrorOf(error: unknown, method: string, channel?: string): SlackError {
  const code = error instanceof webApi.WebAPIPlatformError ? error.data.error : undefined;
  if (code && !PASSING.test(code)) return new SlackError(refusedBySlack(method, code, channel), code);
  return new SlackError(unreachable(code ?? firstCauseOf(error)));
}

const HELLO_WITHIN_MS = 40 * SECOND;

type SocketHandlers = {
  onOpen(): void;
  /** The envelope is acknowledged once this resolves to true. Otherwise Slack sends it again. */
  onEnvelope(body: unknown): Promise<boolean>;
};

/**
 * Resolves when the socket has closed, and throws if it never opened. It is not opened again here, since Bolt's own
 * reconnecting ends the process when it fails for good.
 */
export async function runSocket(api: SlackApi, { onOpen, onEnvelope }: SocketHandlers): Promise<void> {
  const closing = new AbortController();
  const dispatcher = await proxyDispatcher(closing.signal);
  api.signal.throwIfAborted();
  // No App is attached to the receiver: it would acknowledge an event before any listener had saved it.
  const { client } = new SocketModeReceiver({
    appToken: api.credentials.appToken,
    dispatcher,
    autoReconnectEnabled: false,
    logger: silentLogger,
    installerOptions: { clientOptions: api.clientOptions() },
  });
  client.on('slack_event', async ({ body, ack }: { body: unknown; ack(): Promise<void> }) => {
    // An acknowledgement that is lost with its socket only brings the event again.
    if (await onEnvelope(body)) await ack().catch(() => {});
  });
  let end = (): void => {};
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  client.once('disconnected', end);
  api.signal.addEventListener('abort', end);
  try {
    const opened = await within(HELLO_WITHIN_MS, Promise.race([client.start().then(() => true), ended]));
    if (!opened) throw new Error('its socket did not open');
    onOpen();
    await ended;
  } catch (error) {
    throw slackErrorOf(error ?? 'its socket did not open', 'apps.connections.open');
  } finally {
    api.signal.removeEventListener('abort', end);
    // A socket that has closed already never says so again, so this is not waited for.
    void client.disconnect();
    closing.abort();
  }
}
