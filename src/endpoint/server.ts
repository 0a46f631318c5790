// A run's endpoint, on loopback: MCP at /mcp, and at /call what the `intray` command sends from a sandbox.
// It answers only that run's token, and does everything as that run.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Feature } from '../ops/base/feature.js';
import { type ExportTable, loadAll } from '../ops/base/manifest.js';
import type { CallersPlace, Operation } from '../ops/base/operation.js';
import { ownTask } from '../run/actor.js';
import type { Job } from '../run/job.js';
import { MachineFault, messageOf } from '../sys/errors.js';
import { isSame } from '../sys/secrets/compare.js';
import { RUN_TOKEN_START } from '../sys/secrets/shapes.js';
import { MAX_TASK_BYTES } from '../task/format/document.js';
import { answerCall, sendJson } from './call.js';

export type Offer = { features: readonly Feature[]; operations: ExportTable };

const HOST = '127.0.0.1';
/** Room for the longest task, with JSON's escapes. */
const MAX_REQUEST_BYTES = 3 * MAX_TASK_BYTES;

/** `close` waits for the calls under way, so that none acts after the run's result has been judged. */
type Endpoint = { url: string; token: string; close(): Promise<void> };

export async function openEndpoint(job: Job, place: CallersPlace, { features, operations }: Offer): Promise<Endpoint> {
  const served = { workplace: job.workplace, actor: job.actor, features, place };
  const token = RUN_TOKEN_START + randomBytes(24).toString('hex');
  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    admit(job, token, request);
    const body = await jsonOf(request);
    if (request.url === '/call') return answerCall(served, operations, body, response);
    const [{ answerMcp }, all] = await Promise.all([import('../mcp/http.js'), loadAll<Operation>(operations)]);
    await answerMcp(served, all, { request, body, response });
  };
  const underWay = new Set<Promise<void>>();
  const server = createServer((request, response) => {
    // A connection that is kept may time out just as the client uses it again.
    response.setHeader('Connection', 'close');
    const answered = answer(request, response)
      .catch((error: unknown) => {
        if (response.headersSent) response.destroy();
        else sendJson(response, error instanceof Rejection ? error.status : 500, { error: messageOf(error) });
      })
      .finally(() => underWay.delete(answered));
    underWay.add(answered);
  });
  await once(server.listen(0, HOST), 'listening').catch((error: unknown) => {
    throw new MachineFault(`The daemon cannot listen on ${HOST}, where runs reach it: ${messageOf(error)}`);
  });
  // A connection that cannot be accepted fails its caller, and must not end the daemon.
  server.on('error', () => {});
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}`,
    token,
    async close() {
      server.close().closeAllConnections();
      await Promise.all(underWay);
    },
  };
}

class Rejection extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

function admit({ workplace, actor }: Job, token: string, { headers, method, url, socket }: IncomingMessage): void {
  // A browser names the page's site in Origin or, if that site's name was pointed here, in Host.
  if (headers.origin !== undefined || headers.host !== `${HOST}:${socket.localPort}`)
    throw new Rejection(403, 'This address is not for web pages.');
  // Not 401, which would send an MCP client looking for a login.
  if (!isSame(headers.authorization, `Bearer ${token}`)) throw new Rejection(403, "That is not this run's token.");
  if (url !== '/mcp' && url !== '/call') throw new Rejection(404, 'There is nothing here.');
  if (method !== 'POST') throw new Rejection(405, 'Only POST is answered.');
  try {
    ownTask(workplace, actor);
  } catch (error) {
    throw new Rejection(403, messageOf(error));
  }
}

async function jsonOf(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let length = 0;
  // What is over the limit is read and dropped: a client that is cut off in mid-request would not hear why.
  for await (const chunk of request as AsyncIterable<Buffer>) {
    length += chunk.length;
    if (length <= MAX_REQUEST_BYTES) chunks.push(chunk);
  }
  if (length > MAX_REQUEST_BYTES) throw new Rejection(413, 'That is too large. A task holds 4 MiB at most.');
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new Rejection(400, 'The body must be JSON.');
  }
}
