import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { intrayBin } from '../support/office.js';

export async function connect(cwd: string, env: Record<string, string> = {}, ...options: string[]) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [intrayBin, 'mcp', ...options], cwd, env }),
  );
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  async function call(name: string, input: Record<string, unknown> = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return isError ? { error: content[0].text } : JSON.parse(content[0].text);
  }
  return { client, tools, call, names: tools.map(({ name }) => name) };
}
