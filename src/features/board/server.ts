import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type AddressInfo, isIP, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Context } from '../../ops/base/operation.js';
import { Session } from '../../ops/base/session.js';
import { hasCode, messageOf, UsageError } from '../../sys/errors.js';
import { boardApp } from './app.js';
import { boardToken } from './guard.js';

/** With no port given, each further office takes the next that is free. */
const USUAL_PORTS = Array.from({ length: 20 }, (_, index) => 4680 + index);

/** `names` are further host names that it answers to. */
type BoardOptions = { port?: number; host?: string; names: string[] };

export type Served = Pick<Context, 'workplace' | 'features'>;

/** `url` holds the token, so it belongs in no log. */
export type Board = { url: string; isLoopback: boolean; close(): Promise<void> };

export async function serveBoard(served: Served, options: BoardOptions): Promise<Board> {
  const { host = '127.0.0.1', names } = options;
  const token = await boardToken();
  const [closing, calls] = [new AbortController(), new Set<Promise<unknown>>()];
  const actor = { kind: 'person', via: 'board' } as const;
  const session = new Session({ ...served, via: 'board', actor, lifetime: closing.signal });
  const app = boardApp(session, token, isIP(host) || host === 'localhost' ? names : [host, ...names], calls);
  // Slack's client may share this process, and needs the real Request and Response.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await listen(server, host, options.port === undefined ? USUAL_PORTS : [options.port]);
  const { address, port } = server.address() as AddressInfo;
  const shown = ['0.0.0.0', '::'].includes(address) ? 'localhost' : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${shown}:${port}/?token=${encodeURIComponent(token)}`,
    isLoopback: address === '::1' || address.startsWith('127.'),
    async close() {
      server.close().closeAllConnections();
      closing.abort();
      await Promise.all([once(server, 'close'), ...calls]);
    },
  };
}

async function listen(server: Server, host: string, [port, ...others]: number[]): Promise<void> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    if (hasCode(error, 'EADDRINUSE') && others.length > 0) return listen(server, host, others);
    const cause = hasCode(error, 'EADDRINUSE') ? 'the port is in use' : messageOf(error);
    throw new UsageError(`The board cannot listen on ${host}:${port}: ${cause}. Choose another port or host.`);
  }
}
