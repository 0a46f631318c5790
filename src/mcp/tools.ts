// Each operation as an MCP tool, whatever carries the messages.

import { type CallToolResult, McpServer, type StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import { toJsonSchema } from '@valibot/to-json-schema';
import type { Operation } from '../ops/base/operation.js';
import { Session, type SessionOptions } from '../ops/base/session.js';
import { messageOf } from '../sys/errors.js';
import { packageVersion } from '../sys/package.js';

const VIA = 'mcp';
/** Of a result that may be huge, such as a diff. A model pays for each byte, and clients refuse much more. */
const MOST_BYTES = 32 * 1024;
/** A merge outlasts its call, and is finished even once the client has gone. */
const lifetime = new AbortController().signal;

export type Served = Omit<SessionOptions, 'via' | 'say'>;

export type Transport = {
  /** Resolves once the reply that has just been given has left this process. */
  sent(): Promise<void>;
  /** Is given each call, which lasts until its steps after delivery are done. */
  track(call: Promise<void>): void;
};

export function allowedAmong(operations: Operation[], served: Served): Operation[] {
  const session = new Session({ ...served, via: VIA });
  try {
    return operations.filter((operation) => session.allows(operation));
  } finally {
    session.close();
  }
}

export function toolServer(served: Served, operations: Operation[], transport: Transport): McpServer {
  // A client that expects the list to change would keep a connection open to hear of it.
  const capabilities = { tools: { listChanged: false } };
  const server = new McpServer({ name: 'intray', version: packageVersion() }, { capabilities });
  for (const operation of operations) {
    const limit = operation.abridge ? ` It is cut off after ${MOST_BYTES / 1024} KiB.` : '';
    const config = { description: `${operation.summary}.${limit}`, inputSchema: schemaOf(operation) };
    server.registerTool(operation.name, config, (input, { mcpReq }) => {
      return new Promise<CallToolResult>((reply) =>
        transport.track(answer(served, operation, input, { signal: mcpReq.signal, reply, sent: transport.sent })),
      );
    });
  }
  return server;
}

type Exchange = Pick<Transport, 'sent'> & { signal: AbortSignal; reply(result: CallToolResult): void };

async function answer(
  served: Served,
  operation: Operation,
  input: Fields,
  { signal, reply, sent }: Exchange,
): Promise<void> {
  const remarks: string[] = [];
  const session = new Session({ ...served, via: VIA, lifetime, say: (remark) => remarks.push(remark) });
  const content = (first: string): CallToolResult['content'] =>
    [first, ...remarks].map((text) => ({ type: 'text', text }));
  const deliver = async (whole: unknown): Promise<void> => {
    const output = operation.abridge?.(whole, MOST_BYTES) ?? whole;
    // A caller who has given up gets no reply, so a report must not be archived as read.
    signal.throwIfAborted();
    const isRecord = typeof output === 'object' && output !== null && !Array.isArray(output);
    reply({ content: content(JSON.stringify(output ?? null)), ...(isRecord && { structuredContent: { ...output } }) });
    await sent();
  };
  try {
    await session.call(operation, withoutBlanks(operation, input), { signal, deliver });
  } catch (error) {
    reply({ content: content(messageOf(error)), isError: true });
  } finally {
    session.close();
  }
}

type Fields = Record<string, unknown>;

/** Describes the input, and leaves checking it to the session, whose messages name the remedy. */
function schemaOf({ input }: Operation): StandardSchemaWithJSON<Fields, Fields> {
  const describe = (): Fields => {
    // Patterns cost tokens in every request, and some providers refuse them.
    const { $schema: _, ...schema } = toJsonSchema(input, {
      typeMode: 'input',
      errorMode: 'ignore',
      ignoreActions: ['regex'],
    });
    return schema;
  };
  const validate = (value: unknown): { value: Fields } => ({ value: (value ?? {}) as Fields });
  return { '~standard': { version: 1, vendor: 'intray', validate, jsonSchema: { input: describe, output: describe } } };
}

/** Models often fill in an optional field with null or "" where they mean to leave it out. */
function withoutBlanks({ input }: Operation, fields: Fields): Fields {
  const isBlank = ([name, value]: [string, unknown]): boolean =>
    (value === null || value === '') && input.entries[name]?.type === 'optional';
  return Object.fromEntries(Object.entries(fields).filter((field) => !isBlank(field)));
}
