// `intray mcp`: each operation that the caller may use, as a tool.

import { type CallToolResult, McpServer, type StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { toJsonSchema } from '@valibot/to-json-schema';
import { type ExportTable, loadExport } from '../ops/base/manifest.js';
import type { Operation } from '../ops/base/operation.js';
import { Session, type SessionOptions } from '../ops/base/session.js';
import { yieldToEventLoop } from '../sys/clock.js';
import { messageOf } from '../sys/errors.js';
import { packageVersion } from '../sys/package.js';

const VIA = 'mcp';
/** Of a result that may be huge, such as a diff. A model pays for each byte, and clients refuse much more. */
const MOST_BYTES = 32 * 1024;
/** A merge outlasts its call, and is finished even once the client has gone. */
const lifetime = new AbortController().signal;

type Served = Pick<SessionOptions, 'office' | 'features'>;

/** Serves until standard input closes. The office is looked for call by call, so there need not be one. */
export async function serveMcp(served: Served, table: ExportTable): Promise<void> {
  const operations = await Promise.all(Object.keys(table).map((name) => loadExport<Operation>(table, name)));
  const session = new Session({ ...served, via: VIA });
  const allowed = operations.filter((operation) => session.allows(operation));
  session.close();
  const calls = new Set<Promise<void>>();
  const handle = serveStdio(() => {
    const server = new McpServer({ name: 'intray', version: packageVersion() });
    for (const operation of allowed) {
      const limit = operation.abridge ? ` It is cut off after ${MOST_BYTES / 1024} KiB.` : '';
      const config = { description: `${operation.summary}.${limit}`, inputSchema: schemaOf(operation) };
      server.registerTool(operation.name, config, (input, { mcpReq }) => {
        return new Promise<CallToolResult>((reply) => {
          const call = answer(served, operation, input, mcpReq.signal, reply).finally(() => calls.delete(call));
          calls.add(call);
        });
      });
    }
    return server;
  });
  await new Promise((resolve) => process.stdin.once('end', resolve).once('close', resolve));
  await handle.close();
  await Promise.all(calls);
}

async function answer(
  served: Served,
  operation: Operation,
  input: Record<string, unknown>,
  signal: AbortSignal,
  reply: (result: CallToolResult) => void,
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
    await yieldToEventLoop();
    await new Promise<void>((resolve, reject) =>
      process.stdout.write('', (error) => (error ? reject(error) : resolve())),
    );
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
