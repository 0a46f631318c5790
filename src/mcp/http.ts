// The tools over HTTP. Each request stands alone, so nothing is kept between them.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import { getRequestListener } from '@hono/node-server';
import { createMcpHandler } from '@modelcontextprotocol/server';
import type { Operation } from '../ops/base/operation.js';
import { allowedAmong, type Served, type Transport, toolServer } from './tools.js';

/** `body` is the request's JSON, already read. It resolves once the request's calls are over. */
export async function answerMcp(
  served: Served,
  operations: Operation[],
  { request, body, response }: { request: IncomingMessage; body: unknown; response: ServerResponse },
): Promise<void> {
  const calls: Promise<void>[] = [];
  const transport: Transport = { sent: () => finished(response), track: (call) => void calls.push(call) };
  const handler = createMcpHandler(() => toolServer(served, allowedAmong(operations, served), transport));
  const fetch = ({ url, method, headers, signal }: Request): Promise<Response> =>
    handler.fetch(new Request(url, { method, headers, signal }), { parsedBody: body });
  // Slack's client may share this process, and needs the real Request and Response.
  await getRequestListener(fetch, { overrideGlobalObjects: false })(request, response);
  await Promise.all(calls);
  await handler.close();
}
