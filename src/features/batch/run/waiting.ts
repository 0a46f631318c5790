// Notices that a run cannot go on without a person. Left alone, it would poll, or argue with forge's stop hook, for hours.
import type { RunEvent } from '../../../runners/runner.js';
import { MINUTE, SECOND } from '../../../sys/clock.js';
import { DISK_TROUBLE, tolerating } from '../../../sys/errors.js';
import { oneLine } from '../../../sys/text.js';
import { isAtAnsweredCheckpoint } from '../forge/state.js';
import type { Workspace } from '../forge/workspace.js';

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
