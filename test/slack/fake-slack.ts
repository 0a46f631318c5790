// Slack on the loopback, for the real client: the Web API, Socket Mode and files, with faults on demand.
// It does not model scopes, rendering or rate tiers.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type WebSocket, WebSocketServer } from 'ws';

// biome-ignore lint/suspicious/noExplicitAny: Slack's payloads are taken as they come
export type Json = Record<string, any>;
export type Fault = { retryAfter?: number; status?: number; error?: string; loseReply?: boolean };

export const [BOT, OWNER, STRANGER, CHANNEL] = ['U0BOT', 'U0OWNER', 'U0STRANGER', 'C0MAIN'];
export const [BOT_TOKEN, APP_TOKEN] = ['xoxb-loopback', 'xapp-loopback'];
const FROM_BOT = { user: BOT, bot_id: 'B0BOT' };

export class FakeSlack {
  readonly messages: Json[] = [];
  readonly calls: { method: string; args: Json }[] = [];
  readonly files = new Map<string, Json>();
  readonly sockets = new Set<WebSocket>();
  /** Each envelope that has been acknowledged. */
  readonly acked: Json[] = [];
  readonly closedChannels = new Set<string>();
  /** How many times each event is sent. */
  copies = 1;
  fault: (method: string, args: Json) => Fault | undefined = () => undefined;
  onAck: (payload: Json) => void = () => {};
  origin = '';
  private readonly unacked = new Map<string, Json>();
  private readonly server = createServer(
    (request, response) => void this.serve(request, response).catch(() => response.destroy()),
  );
  private readonly socketServer = new WebSocketServer({ server: this.server });
  private clock = 0;

  async listen() {
    this.socketServer.on('connection', (socket) => {
      this.sockets.add(socket);
      socket.on('error', () => {}).on('close', () => this.sockets.delete(socket));
      socket.on('message', (data) => {
        const payload = this.unacked.get(JSON.parse(String(data)).envelope_id) as Json;
        this.acked.push(payload);
        this.onAck(payload);
      });
      socket.send(JSON.stringify({ type: 'hello' }));
    });
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.origin = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  get env() {
    return { SLACK_BOT_TOKEN: BOT_TOKEN, SLACK_APP_TOKEN: APP_TOKEN, SLACK_API_URL: `${this.origin}/api/` };
  }

  async close() {
    this.dropSockets();
    this.socketServer.close();
    this.server.closeAllConnections();
    await new Promise((resolve) => this.server.close(resolve));
  }

  dropSockets() {
    for (const socket of this.sockets) socket.terminate();
    this.sockets.clear();
  }

  askToReconnect() {
    for (const socket of this.sockets) socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
  }

  failOnce(method: string, fault: Fault, when = (_args: Json) => true) {
    const before = this.fault;
    let spent = false;
    this.fault = (called, args) => {
      if (spent || called !== method || !when(args)) return before(called, args);
      spent = true;
      return fault;
    };
  }

  /** A person writes. With no socket open the event is lost, as it is after Slack's last retry. */
  say(text: string, fields: Json = {}) {
    const message = this.add({ channel: CHANNEL, user: OWNER, text, ...fields });
    this.announceMention(message);
    return message;
  }

  mention(text: string, fields: Json = {}) {
    return this.say(`<@${BOT}> ${text}`, fields);
  }

  reply(to: Json, text: string, fields: Json = {}) {
    return this.say(text, { channel: to.channel, thread_ts: to.thread_ts ?? to.ts, ...fields });
  }

  edit(message: Json, text: string) {
    this.change(message, { text });
    this.announceMention(message);
  }

  click(message: Json, actionId: string, user = OWNER) {
    const button = message.blocks.at(-1).elements.find((element: Json) => element.action_id === actionId);
    const actions = [{ ...button, action_ts: this.now() }];
    this.send('interactive', {
      type: 'block_actions',
      user: { id: user },
      channel: { id: message.channel },
      message,
      actions,
    });
  }

  file(name: string, content: string | Buffer) {
    const id = `F${this.files.size}`;
    const file = { id, name, size: Buffer.byteLength(content), url_private_download: `${this.origin}/files/${id}` };
    this.files.set(id, { ...file, content });
    return file;
  }

  /** The bot's messages with `part` in them; with `thread`, only in that message's thread. */
  posts(part = '', thread?: Json) {
    return this.messages.filter(
      ({ user, text, thread_ts }) => user === BOT && text.includes(part) && (!thread || thread_ts === thread.ts),
    );
  }

  private now() {
    this.clock = Math.max(this.clock + 1, Date.now() * 1000 + 999);
    return `${Math.floor(this.clock / 1e6)}.${String(this.clock % 1e6).padStart(6, '0')}`;
  }

  private find(channel: string, ts: string) {
    return this.messages.find((message) => message.ts === ts && message.channel === channel);
  }

  private send(type: string, payload: Json) {
    const sockets = [...this.sockets];
    for (let copy = 0; copy < this.copies && sockets.length > 0; copy++) {
      const envelope_id = randomUUID();
      this.unacked.set(envelope_id, payload);
      sockets[this.unacked.size % sockets.length]?.send(
        JSON.stringify({ envelope_id, type, payload, retry_attempt: copy }),
      );
    }
  }

  private emit(event: Json) {
    this.send('events_api', { type: 'event_callback', event_id: randomUUID(), event });
  }

  private announceMention(message: Json) {
    if (message.text?.includes(`<@${BOT}>`) && message.channel[0] !== 'D')
      this.emit({ ...message, type: 'app_mention' });
  }

  private add(fields: Json): Json {
    const message: Json = { type: 'message', ts: this.now(), ...fields };
    const first = message.thread_ts && this.find(message.channel, message.thread_ts);
    if (first) Object.assign(first, { thread_ts: first.ts, latest_reply: message.ts });
    this.messages.push(message);
    this.emit({ ...message });
    return message;
  }

  private change(message: Json, fields: Json) {
    const [previous_message, ts] = [{ ...message }, this.now()];
    Object.assign(message, fields, { edited: { ts } });
    this.emit({ type: 'message', subtype: 'message_changed', channel: message.channel, ts, message, previous_message });
  }

  private content({ text, markdown_text, blocks, metadata }: Json): Json {
    if (markdown_text && (text || blocks)) throw 'markdown_text_conflict';
    if (!markdown_text && !text) throw 'no_text';
    if (markdown_text?.length > 12_000) throw 'msg_blocks_too_long';
    return {
      text: text ?? markdown_text,
      blocks: blocks && JSON.parse(blocks),
      ...(metadata && { metadata: JSON.parse(metadata) }),
    };
  }

  /** Pages are short, as Slack's may be. */
  private page(all: Json[], { oldest = 0, cursor, limit, include_all_metadata }: Json) {
    const newer = all.filter(({ ts }) => Number(ts) > Number(oldest));
    const from = cursor ? newer.findIndex(({ ts }) => ts === cursor) : 0;
    const to = from + Math.min(Number(limit ?? 100), 60);
    const messages = newer
      .slice(from, to)
      .map(({ channel: _, metadata, ...rest }) => (include_all_metadata === 'true' ? { ...rest, metadata } : rest));
    return { messages, response_metadata: { next_cursor: newer[to]?.ts ?? '' } };
  }

  private readonly methods: Record<string, (args: Json) => Json> = {
    'auth.test': () => ({ user_id: BOT, bot_id: FROM_BOT.bot_id }),
    'apps.connections.open': () => ({ url: `${this.origin.replace('http', 'ws')}/link` }),
    'users.conversations': () => ({
      channels: [...new Set(this.messages.map(({ channel }) => channel))].map((id) => ({ id })),
    }),
    'users.info': ({ user }) => ({ user: { id: user, real_name: `Name of ${user.slice(2).toLowerCase()}` } }),
    'files.info': ({ file }) => {
      if (!this.files.has(file)) throw 'file_not_found';
      return { file: { ...this.files.get(file), content: undefined } };
    },
    'chat.postMessage': (args) => ({
      ts: this.add({ ...FROM_BOT, channel: args.channel, thread_ts: args.thread_ts, ...this.content(args) }).ts,
    }),
    'chat.update': (args) => {
      const message = this.find(args.channel, args.ts);
      if (!message) throw 'message_not_found';
      this.change(message, this.content(args));
      return {};
    },
    'reactions.add': ({ channel, timestamp, name }) => {
      const message = this.find(channel, timestamp);
      if (!message) throw 'message_not_found';
      if (message.reactions?.includes(name)) throw 'already_reacted';
      message.reactions = [...(message.reactions ?? []), name];
      return {};
    },
    'conversations.history': (args) =>
      this.page(
        this.messages
          .filter(({ channel, ts, thread_ts = ts }) => channel === args.channel && thread_ts === ts)
          .reverse(),
        args,
      ),
    'conversations.replies': (args) => {
      if (!this.find(args.channel, args.ts)) throw 'thread_not_found';
      return this.page(
        this.messages.filter(({ channel, ts, thread_ts = ts }) => channel === args.channel && thread_ts === args.ts),
        args,
      );
    },
    'files.getUploadURLExternal': ({ filename }) => {
      const { id } = this.file(filename, '');
      return { file_id: id, upload_url: `${this.origin}/upload/${id}` };
    },
    'files.completeUploadExternal': ({ files, channel_id, thread_ts }) => {
      const shared = JSON.parse(files).map(({ id }: Json) => ({ id, name: this.files.get(id)?.name }));
      this.add({ ...FROM_BOT, channel: channel_id, thread_ts, text: '', files: shared });
      return { files: shared };
    },
  };

  private async serve(request: IncomingMessage, response: ServerResponse) {
    const [, area, name = ''] = (request.url ?? '').split('/');
    const body = Buffer.concat(await request.toArray());
    const token = request.headers.authorization?.replace('Bearer ', '');
    if (area === 'upload') {
      const headers = { 'content-type': request.headers['content-type'] ?? '' };
      const part = (await new Response(body, { headers }).formData()).get('body') as Blob;
      Object.assign(this.files.get(name) as Json, { content: await part.text() });
      return response.end('OK');
    }
    if (area === 'files') {
      const isRefused = token !== BOT_TOKEN || this.fault('download', { name });
      response.setHeader('content-type', isRefused ? 'text/html' : 'application/octet-stream');
      return response.end(isRefused ? '<html>Sign in</html>' : this.files.get(name)?.content);
    }
    const args = Object.fromEntries(new URLSearchParams(body.toString()));
    this.calls.push({ method: name, args });
    const fault = this.fault(name, args) ?? {};
    if (fault.retryAfter) return response.writeHead(429, { 'retry-after': String(fault.retryAfter) }).end();
    if (fault.status) return response.writeHead(fault.status).end();
    const result = this.answer(name, args, token, fault);
    if (fault.loseReply) return request.socket.destroy();
    return response.setHeader('content-type', 'application/json').end(JSON.stringify(result));
  }

  private answer(method: string, args: Json, token: string | undefined, { error }: Fault) {
    try {
      if (error) throw error;
      if (token !== (method === 'apps.connections.open' ? APP_TOKEN : BOT_TOKEN)) throw 'invalid_auth';
      if (this.closedChannels.has(args.channel)) throw 'not_in_channel';
      const handler = this.methods[method];
      if (!handler) throw 'unknown_method';
      return { ok: true, ...handler(args) };
    } catch (thrown) {
      return { ok: false, error: String(thrown) };
    }
  }
}
