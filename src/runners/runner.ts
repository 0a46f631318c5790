// A runner does one piece of work and says how it ended. It knows no office.
import type { Supervision } from '../sys/processes/supervise.js';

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
    env: Record<string, string | undefined>;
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
  /** A stdio MCP server, all of whose tools are allowed. It gets the run's environment. */
  mcp?: { name: string; argv: readonly string[] };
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
  | { type: 'log'; text: string | Uint8Array }
  /** Spend since the previous usage event of this run. */
  | { type: 'usage'; usage: Usage }
  /** The model has seen the prompt. The id is for `resume`, with the same runner and `cwd`. */
  | { type: 'conversation'; id: string };

/** An absent figure is unknown, which is not zero. */
export type Usage = { tokens?: number; usd?: number };

export type RunEnd =
  | { end: 'succeeded'; report: string }
  /**
   * Another try would not help a `final` failure. `overBudget`: the CLI stopped itself at `maxUsd`.
   * `outage`: the model server was down or out of reach. `falseStart`: the CLI failed before the model's first answer.
   * `noAnswer`: nothing went wrong, but the agent's last reply was empty, or it did not end after it.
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
