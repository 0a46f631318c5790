// Socket Mode. Bolt's own reconnecting ends the process when it fails for good, so each socket here lives once.
import { SocketModeReceiver } from '@slack/bolt';
import { SECOND, within } from '../../sys/clock.js';
import { proxyDispatcher } from '../../sys/http.js';
import { type Api, silentLogger, slackErrorOf } from './api.js';

const HELLO_WITHIN_MS = 40 * SECOND;

export type SocketHandlers = {
  onOpen(): void;
  /** The envelope is acknowledged once this resolves to true. Otherwise Slack sends it again. */
  onEnvelope(body: unknown): Promise<boolean>;
};

/** Resolves when the socket has closed. Throws if it never opened. */
export async function runSocket(api: Api, { onOpen, onEnvelope }: SocketHandlers): Promise<void> {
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
