// `intray mcp`: the tools on standard input and output.

import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { type ExportTable, loadAll } from '../ops/base/manifest.js';
import type { Operation } from '../ops/base/operation.js';
import { yieldToEventLoop } from '../sys/clock.js';
import { allowedAmong, type Served, type Transport, toolServer } from './tools.js';

/** Serves until standard input closes. The office is looked for call by call, so there need not be one. */
export async function serveMcp(served: Served, table: ExportTable): Promise<void> {
  const allowed = allowedAmong(await loadAll<Operation>(table), served);
  const calls = new Set<Promise<void>>();
  const track: Transport['track'] = (call) => {
    calls.add(call);
    void call.then(() => calls.delete(call));
  };
  const handle = serveStdio(() => toolServer(served, allowed, { sent, track }));
  await new Promise((resolve) => process.stdin.once('end', resolve).once('close', resolve));
  await handle.close();
  await Promise.all(calls);
}

async function sent(): Promise<void> {
  await yieldToEventLoop();
  await new Promise<void>((resolve, reject) =>
    process.stdout.write('', (error) => (error ? reject(error) : resolve())),
  );
}
