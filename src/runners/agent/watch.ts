// Follows one start of an agent: writes its log, and notices when it has stopped getting anywhere.
import { type AwakeTimer, awakeTimer, MINUTE, SECOND } from '../../sys/clock.js';
import { oneLine } from '../../sys/text.js';
import { formatDuration } from '../../sys/units.js';
import type { RunEnd, RunSpec, Usage } from '../runner.js';
import type { Invocation, Outdated } from './cli.js';

/** Above the ten minutes that Claude Code gives one command. */
export const DEFAULT_SILENCE_MS = 15 * MINUTE;
/** A refusal that lasts longer than a per-minute rate limit is a usage limit, however it is worded. */
export const THROTTLE_PATIENCE_MS = 75 * SECOND;
const OUTPUT_LINES = 12;

export class Watch {
  readonly denied = new Set<string>();
  /** The agent's latest text. */
  lastWords = '';
  /** Set when the CLI was stopped from here. */
  interruption: RunEnd | Outdated | undefined;
  wentSilent = false;
  /** Only the reader of the CLI's events can tell. */
  awaitsModel: Invocation['awaitsModel'] = () => false;
  /** Set once the model has answered. */
  session: string | undefined;
  private readonly stopper = new AbortController();
  private readonly silenceMs: number;
  private readonly silence: AwakeTimer;
  private throttle: AwakeTimer | undefined;
  private trouble: string | undefined;

  constructor(
    private readonly spec: RunSpec,
    private readonly title: string,
    private readonly onSession: (session: string) => void,
  ) {
    this.silenceMs = spec.silenceMs ?? DEFAULT_SILENCE_MS;
    this.silence = awakeTimer(this.silenceMs, () => this.giveUp());
  }

  get signal(): AbortSignal {
    return this.stopper.signal;
  }

  /** The model has yet to answer, or the latest request to it failed. */
  get lacksModel(): boolean {
    return !this.session || this.trouble !== undefined;
  }

  /** The model or a tool did something. Retries and warnings do not count. */
  progressed(session: string | undefined): void {
    this.silence.restart();
    this.throttle?.cancel();
    this.throttle = this.trouble = undefined;
    if (!session || this.session) return;
    this.session = session;
    this.onSession(session);
  }

  said(text: string | undefined): void {
    if (!text?.trim()) return;
    this.lastWords = text;
    this.log(text.trimEnd());
  }

  called(tool: string, input: unknown): void {
    this.log(`> ${describeCall(tool, input)}`);
  }

  got(output: string | undefined): void {
    const lines = output?.trim() ? output.trimEnd().split('\n') : [];
    const shown = lines.slice(0, OUTPUT_LINES).map((line) => line.slice(0, 300));
    if (lines.length > shown.length) shown.push(`… ${lines.length - shown.length} more lines`);
    if (shown.length > 0) this.log(shown.map((line) => `  ${line}`).join('\n'));
  }

  deny(tool: string, input: unknown): void {
    const call = describeCall(tool, input);
    if (!this.denied.has(call)) this.log(`! Denied: ${call}`);
    this.denied.add(call);
  }

  spent(usage: Usage): void {
    if (usage.tokens || usage.usd) this.spec.emit({ type: 'usage', usage });
  }

  /** A request failed, and the CLI means to try again. */
  troubled(problem: string): void {
    this.trouble = oneLine(problem, 400);
    this.log(`! ${this.trouble}`);
  }

  /** As `troubled`, for a rate limit. A CLI would wait it out in silence, for days if it is told to. */
  throttled(end: RunEnd): void {
    this.throttle ??= awakeTimer(Math.min(THROTTLE_PATIENCE_MS, this.silenceMs / 2), () => this.interrupt(end));
  }

  /** Without its tools an agent could neither ask nor fail, and whatever it said would count as done. */
  lostServer(name: string): void {
    this.interrupt({ end: 'failed', cause: `${this.title} could not start the MCP server "${name}".` });
  }

  interrupt(end: RunEnd | Outdated): void {
    this.interruption ??= end;
    this.stopper.abort();
  }

  log(line: string): void {
    this.spec.emit({ type: 'log', text: `${line}\n` });
  }

  close(): void {
    this.silence.cancel();
    this.throttle?.cancel();
  }

  private giveUp(): void {
    const hung = this.awaitsModel() ? 'The model server stopped answering.' : 'A tool or the model server hung.';
    const likely = this.session ? hung : 'The model server never answered.';
    const why = this.trouble ? `Its last error: ${this.trouble}` : likely;
    this.wentSilent = true;
    const cause = `${this.title} was silent for ${formatDuration(this.silenceMs)}. ${why}`;
    this.interrupt({ end: 'failed', cause, outage: this.lacksModel || this.awaitsModel() });
  }
}

function describeCall(tool: string, input: unknown): string {
  const fields = (typeof input === 'object' && input) || {};
  const { command, cmd, file_path, filePath, url } = fields as Record<string, unknown>;
  const subject = [input, command, cmd, file_path, filePath, url].find((value) => typeof value === 'string');
  const detail = subject ?? (Object.keys(fields).length > 0 ? JSON.stringify(fields) : '');
  return oneLine(`${tool} ${detail}`, 300);
}
