// Carries out one operation for the `intray` command in a sandbox. The command itself reads files and prints.

import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import type { CallReply, CallRequest } from '../cli/daemon-caller.js';
import { type ExportTable, loadExport } from '../ops/base/manifest.js';
import type { Operation } from '../ops/base/operation.js';
import { Session, type SessionOptions } from '../ops/base/session.js';
import { describeError, Refusal, UsageError } from '../sys/errors.js';

export async function answerCall(
  served: Omit<SessionOptions, 'via' | 'say'>,
  operations: ExportTable,
  body: unknown,
  response: ServerResponse,
): Promise<void> {
  const { operation: name, input } = (body ?? {}) as Partial<CallRequest>;
  const remarks: string[] = [];
  const session = new Session({ ...served, via: 'cli', say: (remark) => remarks.push(remark) });
  const gone = new AbortController();
  response.once('close', () => response.writableFinished || gone.abort());
  const reply = (fields: CallReply): void => sendJson(response, 200, { ...fields, remarks });
  const deliver = (output: unknown): Promise<void> => {
    reply({ output, timezone: session.timezone });
    return finished(response);
  };
  try {
    const operation = await operationCalled(String(name), operations);
    await session.call(operation, input ?? {}, { signal: gone.signal, deliver });
  } catch (error) {
    if (!response.headersSent) reply({ error: describeError(error), isUsage: error instanceof UsageError });
  }
}

async function operationCalled(name: string, operations: ExportTable): Promise<Operation> {
  // `intray logs` needs this one, which is no command or tool of its own.
  const table = { ...operations, logPart: () => import('../ops/logs.js') };
  const exported = name.replaceAll(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  if (!Object.hasOwn(table, exported)) throw new Refusal(`A run may not use "${name}".`);
  return loadExport<Operation>(table, exported);
}

export function sendJson(response: ServerResponse, status: number, body: CallReply): void {
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
}
