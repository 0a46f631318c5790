import type { Command } from '../ops/base/manifest.js';
import { features, operations } from './manifests.js';

export const mcp: Command = {
  summary: "Serve intray's operations as MCP tools, on standard input and output",
  examples: [
    'claude mcp add intray -- intray mcp --office ~/office',
    'codex mcp add intray -- intray mcp --office ~/office',
  ],
  configure() {},
  async run(_session, { office }) {
    const { serveMcp } = await import('../mcp/stdio.js');
    await serveMcp({ office: office as string | undefined, features }, operations);
    return 0;
  },
};
