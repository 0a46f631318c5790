// One run of `/forge` in a fresh Claude Code.

import path from 'node:path';
import { notInstalled } from '../../../runners/agent/cli.js';
import { lineReader, parseLine } from '../../../runners/agent/lines.js';
import { logTextOf, type RunEnd, type RunEvent, type RunSpec } from '../../../runners/runner.js';
import { agentClis, agentEnvironment, runners } from '../../../runners/table.js';
import { MINUTE, SECOND, withTimeLimit } from '../../../sys/clock.js';
import { DISK_TROUBLE, tolerating, UsageError } from '../../../sys/errors.js';
import { findProgram } from '../../../sys/processes/find-program.js';
import { supervise } from '../../../sys/processes/supervise.js';
import { digest } from '../../../sys/random.js';
import { oneLine } from '../../../sys/text.js';
import { formatDuration } from '../../../sys/units.js';
import { openAppender } from '../../../sys/write.js';
import { isAtAnsweredCheckpoint, UNATTENDED } from '../forge/state.js';
import type { Workspace } from '../forge/workspace.js';
import type { Issue } from '../issue-link.js';
import { inStateFolder, type QueuePaths } from '../paths.js';
import type { Batch } from './batch.js';
import type { Checkout } from './checkout.js';

const FORGE_SERVER = 'mcp__plugin_claude-forge_forge-state';
const FORGE_TOOLS = [...'Bash Read Write Edit Glob Grep Agent Skill'.split(' '), `${FORGE_SERVER}__*`];
const FORGE_VARIABLES = /^(GH|GITHUB|JIRA|ATLASSIAN|LINEAR|FORGE)_/;
const START_PATIENCE_MS = 2 * MINUTE;

/** Unless the model has `answered`, the run cost nothing, and its failure says nothing about the issue. */
export type ForgeEnd = RunEnd & { answered: boolean; question?: string };

export async function runForge(
  batch: Batch,
  issue: Issue,
  forgeArguments: string,
  findWorkspace: () => Workspace | undefined,
): Promise<ForgeEnd> {
  const { paths, settings, signal, spent } = batch;
  let answered = false;
  const prompt = `/forge ${forgeArguments}`;
  const log = openAppender(logOf(paths, issue));
  const waiting = new WaitingWatch(findWorkspace);
  const spec: RunSpec = {
    ...processSettingsOf(batch),
    prompt,
    model: settings.model,
    keyVariable: settings.env.find((name) => /^ANTHROPIC_(API_KEY|AUTH_TOKEN)$/.test(name)),
    instructions: UNATTENDED,
    // Forge's stop hook tells the model to abandon a workspace that a retry would need.
    args: ['--disallowedTools', `${FORGE_SERVER}__abandon`],
    trusted: { allowedTools: [...FORGE_TOOLS, ...settings.allow] },
    emit(event) {
      const text = logTextOf(event);
      if (text !== undefined) log.append(text);
      waiting.heard(event);
      if (event.type === 'conversation') answered = true;
      if (event.type !== 'usage') return;
      spent.tokens += event.usage.tokens ?? 0;
      spent.usd += event.usage.usd ?? 0;
    },
  };
  try {
    log.append(`--- ${new Date().toISOString()} ${prompt}\n`);
    const stop = AbortSignal.any([signal, waiting.signal]);
    const { value: end } = await withTimeLimit(settings.timeout, stop, (limited) => runners.claude.run(spec, limited));
    const { question } = waiting;
    if (end.end !== 'stopped' || signal.aborted) return { ...end, answered, question };
    const cause = waiting.signal.aborted
      ? 'The run was ended, since it could not go on without a person.'
      : `It timed out after ${formatDuration(settings.timeout)}.`;
    return { end: 'failed', cause, final: true, answered, question };
  } finally {
    waiting.close();
    log.close();
  }
}

/** The same for every batch in a checkout, so that the holder of its lock can end what a crashed one left running. */
export function markOf({ gitDirectory }: Checkout): string {
  return `batch-${digest(gitDirectory)}`;
}

export function logOf(paths: QueuePaths, { slug, key }: Issue): string {
  return inStateFolder(paths, `${slug}-${digest(key, 4)}.log`);
}

/** Gives its executable. */
export function requireClaude(): string {
  const { claude } = agentClis;
  const program = findProgram(claude.program, process.env.PATH);
  if (!program) throw new UsageError(notInstalled(claude, undefined));
  return program;
}

type Init = { slash_commands?: string[]; mcp_servers?: { name: string; status: string }[] };

/**
 * Claude Code hands a command that it lacks to the model as text, which costs a run and comes to nothing.
 * Its first event says what it has, and `/context` is a command that needs no model.
 */
export async function requireForge(batch: Batch): Promise<void> {
  const told = new AbortController();
  let init: Init | undefined;
  const stdout = lineReader((line) => {
    const event: Init | undefined = parseLine(line);
    if (!event?.slash_commands) return;
    init = event;
    told.abort();
  });
  const args = ['-p', '/context', '--output-format', 'stream-json', '--verbose', '--no-session-persistence'];
  const argv = [requireClaude(), ...args];
  const call = { ...processSettingsOf(batch), argv, input: '', onStdout: stdout.write, onStderr() {} };
  const stop = AbortSignal.any([batch.signal, told.signal]);
  await withTimeLimit(START_PATIENCE_MS, stop, (limited) => supervise(call, limited));
  if (init?.slash_commands?.some((name) => /(^|:)forge$/.test(name)) === false)
    throw new UsageError(
      'Claude Code has no /forge command. Install the claude-forge plugin, then run the batch again.',
    );
  if (init?.mcp_servers?.some(({ name, status }) => /(^|:)forge-state$/.test(name) && status === 'failed'))
    throw new UsageError(`Forge's MCP server does not start. See "claude mcp list", then run the batch again.`);
}

function processSettingsOf({ paths, checkout, settings }: Batch): Pick<RunSpec, 'cwd' | 'env' | 'mark'> {
  const named = [...Object.keys(process.env).filter((name) => FORGE_VARIABLES.test(name)), ...settings.env];
  const cwd = path.dirname(paths.specs);
  return { cwd, env: agentEnvironment('claude', named, process.env, { cwd }), mark: markOf(checkout) };
}

// Notices that a run cannot go on without a person. Left alone, it would poll, or argue with forge's stop hook, for hours.

const LOOK_MS = SECOND / 4;
/**
 * The agent needs one turn to pass a checkpoint, and forge takes its answer at once. A call that stays open is a
 * poll, which forge holds for 50 seconds.
 */
const PATIENCE = { openCallMs: 10 * SECOND, silenceMs: MINUTE, calls: 6 };

export class WaitingWatch {
  /** What the agent last tried to ask, through the tool that headless runs lack. */
  question: string | undefined;
  private readonly stopper = new AbortController();
  private readonly timer: NodeJS.Timeout;
  private readonly before: Workspace | undefined;
  private checkpoint: { phase: string | undefined; calls: number; quietMs: number } | undefined;
  private isInCall = false;
  /** A retry's earlier failure stays in the state until forge starts a phase. */
  private oldError: string | undefined;

  constructor(private readonly find: () => Workspace | undefined) {
    this.before = find();
    this.oldError = this.before?.state.error;
    this.timer = setInterval(() => {
      if (this.checkpoint) this.checkpoint.quietMs += LOOK_MS;
      this.look();
    }, LOOK_MS);
  }

  get signal(): AbortSignal {
    return this.stopper.signal;
  }

  /** Looks at once, since at a human gate the agent's next call would mark the person's task as done. */
  heard(event: RunEvent): void {
    if (event.type === 'usage' || event.type === 'conversation') return;
    this.isInCall = event.type === 'tool call';
    if (this.checkpoint) {
      this.checkpoint.quietMs = 0;
      if (this.isInCall) this.checkpoint.calls++;
    }
    const workspace = this.look();
    if (event.type !== 'tool call' || event.tool !== 'AskUserQuestion') return;
    // Once refused, the agent can still take the effort, or a checkpoint's answer, from its instructions.
    const hasAnswer = !workspace || isAtAnsweredCheckpoint(workspace.state);
    if (!hasAnswer || this.question !== undefined) this.stopper.abort();
    const asked = (event.input as { questions?: { question?: unknown }[] } | undefined)?.questions?.[0]?.question;
    this.question = oneLine(typeof asked === 'string' ? asked : JSON.stringify(event.input ?? {}), 300);
  }

  close(): void {
    clearInterval(this.timer);
  }

  private look(): Workspace | undefined {
    const workspace = tolerating(DISK_TROUBLE, this.find);
    // A retry begins in the state that ended the last run.
    if (!workspace || workspace.writtenAt === this.before?.writtenAt) return workspace;
    const { state } = workspace;
    if (state.status !== 'failed') this.oldError = undefined;
    const hasFailed = state.status === 'failed' && state.error !== this.oldError;
    if (isAtAnsweredCheckpoint(state)) {
      if (!this.checkpoint || this.checkpoint.phase !== state.phase)
        this.checkpoint = { phase: state.phase, calls: 0, quietMs: 0 };
      const { calls, quietMs } = this.checkpoint;
      if (calls > PATIENCE.calls || quietMs >= (this.isInCall ? PATIENCE.openCallMs : PATIENCE.silenceMs))
        this.stopper.abort();
    } else {
      this.checkpoint = undefined;
      if (state.gate || state.status === 'awaiting_human' || hasFailed) this.stopper.abort();
      // A question that the agent has got past is not why a run ends.
      else if (!this.signal.aborted) this.question = undefined;
    }
    return workspace;
  }
}
