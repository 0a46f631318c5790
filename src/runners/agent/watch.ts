// Follows one start of an agent: passes on what it does, and notices when it has stopped getting anywhere.
import { type AwakeTimer, awakeTimer, MINUTE, SECOND } from '../../sys/clock.js';
import { oneLine } from '../../sys/text.js';
import { formatDuration } from '../../sys/units.js';
import { describeCall, type RunEnd, type RunSpec, type Usage } from '../runner.js';
import { isBadInput } from './refusals.js';

/** Above the ten minutes that Claude Code gives one command. */
const DEFAULT_SILENCE_MS = 15 * MINUTE;
/** A refusal that lasts longer than a per-minute rate limit is a usage limit, however it is worded. */
export const THROTTLE_PATIENCE_MS = 75 * SECOND;

/** The CLI is older than the least version that works. */
export type Outdated = { end: 'outdated'; cause: string };

export class Watch {
  readonly denied = new Set<string>();
  /** The agent's latest text. */
  lastWords = '';
  /** Set when the CLI was stopped from here. */
  interruption: RunEnd | Outdated | undefined;
  wentSilent = false;
  /** Only the reader of the CLI's events can tell. */
  awaitsModel: () => boolean = () => false;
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
    this.spec.emit({ type: 'words', text });
  }

  called(tool: string, input: unknown): void {
    this.spec.emit({ type: 'tool call', tool, input });
  }

  got(text: string | undefined): void {
    if (text !== undefined) this.spec.emit({ type: 'tool result', text });
  }

  deny(tool: string, input: unknown): void {
    const call = describeCall(tool, input);
    if (!this.denied.has(call)) this.warn(`Denied: ${call}`);
    this.denied.add(call);
  }

  spent(usage: Usage): void {
    if (usage.tokens || usage.usd) this.spec.emit({ type: 'usage', usage });
  }

  /** A request failed, and the CLI means to try again. */
  troubled(problem: string): void {
    this.trouble = oneLine(problem, 400);
    this.warn(this.trouble);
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

  warn(text: string): void {
    this.spec.emit({ type: 'note', text: `! ${text}` });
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
    const outage = this.lacksModel || this.awaitsModel();
    this.interrupt({ end: 'failed', cause, outage, badInput: isBadInput(this.trouble ?? '') });
  }
}
