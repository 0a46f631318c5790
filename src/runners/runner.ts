// A runner does one piece of work and says how it ended. It knows no office.
import type { Supervision } from '../sys/processes/supervise.js';
import type { Environment } from '../sys/secrets/variables.js';
import { oneLine } from '../sys/text.js';

export type Runner = {
  /** Ends as `stopped` once `signal` aborts, with no process left. */
  run(spec: RunSpec, signal: AbortSignal): Promise<RunEnd>;
};

export type RunSpec = Supervision &
  AgentOptions & {
    /** Goes to standard input, never onto a command line. */
    prompt: string;
    cwd: string;
    /** The whole environment. */
    env: Environment;
    /** For the command runner; run by sh. */
    command?: string;
    emit(event: RunEvent): void;
  };

/** What an agent may do besides reading. */
export const TOOLS = ['edit', 'shell', 'web'] as const;
export type Tool = (typeof TOOLS)[number];

/** The command runner ignores these. */
export type AgentOptions = {
  /** Standing instructions. A resumed conversation gets them as they now are. */
  instructions?: string;
  /** Continues a conversation with a shorter prompt. If it is gone, the run starts afresh with the full one. */
  resume?: { conversation: string; prompt: string };
  model?: string;
  /** A model server of the user's own. `keyVariable` names the entry of `env` that holds its key. */
  server?: { url: string; keyVariable?: string; contextWindow?: number };
  /** The entry of `env` whose key pays, in place of the CLI's login. */
  keyVariable?: string;
  /** All of them, unless given. */
  tools?: readonly Tool[];
  /** Directories besides `cwd` that the agent may change. */
  writable?: readonly string[];
  /** An MCP server over HTTP, all of whose tools are allowed. `tokenVariable` names the entry of `env` with its token. */
  mcp?: { name: string; url: string; tokenVariable: string };
  /** How long the agent may go without progress. */
  silenceMs?: number;
  /** Passed to the CLI's own cap. Only Claude Code has one. */
  maxUsd?: number;
  /** The CLI's executable, if it is not the usual name on the PATH. */
  program?: string;
  /** More arguments for the CLI. */
  args?: readonly string[];
  /** Claude Code only: the prompt may be a slash command, the user's plugins load, and these rules replace `tools`. */
  trusted?: { allowedTools: readonly string[] };
};

export type RunEvent =
  /** What the agent says. */
  | { type: 'words'; text: string }
  | { type: 'tool call'; tool: string; input: unknown }
  | { type: 'tool result'; text: string }
  /** Spend since the previous usage event of this run. */
  | { type: 'usage'; usage: Usage }
  /** The model has seen the prompt. The id is for `resume`, with the same runner and `cwd`. */
  | { type: 'conversation'; id: string }
  /** What a program printed, as it came. */
  | { type: 'output'; text: string | Uint8Array }
  /** A line of intray's own. */
  | { type: 'note'; text: string };

/** An absent figure is unknown, which is not zero. */
export type Usage = { tokens?: number; usd?: number };

export type RunEnd =
  | { end: 'succeeded'; report: string }
  /**
   * Another try would not help a `final` failure. `overBudget`: the CLI stopped itself at `maxUsd`.
   * `outage`: the model server was down or out of reach. `falseStart`: the CLI failed before the model's first answer.
   * `noAnswer`: nothing went wrong, but the agent's last reply was empty, or it did not end after it.
   * `badInput`: the model refused what it was sent, as too long or malformed.
   */
  | {
      end: 'failed';
      cause: string;
      report?: string;
      final?: boolean;
      overBudget?: boolean;
      outage?: boolean;
      falseStart?: boolean;
      noAnswer?: boolean;
      badInput?: boolean;
    }
  /** The provider refuses the account: until a time if it named one, or until a person logs in again. */
  | { end: 'limited'; limit: 'usage' | 'login'; cause: string; until?: number }
  /** `outage`: the model server had not answered at all, or was failing, at that moment. */
  | { end: 'stopped'; report?: string; outage?: boolean };

/** Adds a paragraph of intray's own to the end of a run's report. */
export function withNote<End extends { end: string; report?: string }>(end: End, note: string | undefined): End {
  if (!note || end.end === 'limited') return end;
  return { ...end, report: `${[end.report?.trimEnd(), note].filter(Boolean).join('\n\n')}\n` };
}

const RESULT_LINES = 12;

/** How an event reads in a run's log. Undefined if it has no place there. */
export function logTextOf(event: RunEvent): string | Uint8Array | undefined {
  if (event.type === 'output') return event.text;
  if (event.type === 'note') return `${event.text}\n`;
  if (event.type === 'words') return `${event.text.trimEnd()}\n`;
  if (event.type === 'tool call') return `> ${describeCall(event.tool, event.input)}\n`;
  if (event.type !== 'tool result' || !event.text.trim()) return undefined;
  const lines = event.text.trimEnd().split('\n');
  const shown = lines.slice(0, RESULT_LINES).map((line) => line.slice(0, 300));
  if (lines.length > shown.length) shown.push(`… ${lines.length - shown.length} more lines`);
  return shown.map((line) => `  ${line}\n`).join('');
}

export function describeCall(tool: string, input: unknown): string {
  const fields = (typeof input === 'object' && input) || {};
  const { command, cmd, file_path, filePath, url } = fields as Record<string, unknown>;
  const subject = [input, command, cmd, file_path, filePath, url].find((value) => typeof value === 'string');
  const detail = subject ?? (Object.keys(fields).length > 0 ? JSON.stringify(fields) : '');
  return oneLine(`${tool} ${detail}`, 300);
}
