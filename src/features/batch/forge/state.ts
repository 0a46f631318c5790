// Forge's state.json, read leniently: older files lack keys, and newer ones may have more.
import { oneLine } from '../../../sys/text.js';

export type ForgeState = {
  phase?: string;
  status?: string;
  branch?: string;
  error?: string;
  /** The task that forge has left to a person. */
  gate?: string;
  updatedAt?: number;
};

export type ForgeResult = { status: 'completed' | 'failed'; reason?: string };

export function parseState(json: string): ForgeState {
  const text = (value: unknown): string | undefined => (typeof value === 'string' && oneLine(value, 500)) || undefined;
  try {
    const state = JSON.parse(json);
    const task = state.pendingHumanGate;
    const title = text(state.tasks?.[task]?.title);
    return {
      phase: text(state.currentPhase),
      status: text(state.currentPhaseStatus),
      branch: text(state.branch),
      error: text(state.error?.message),
      gate: task ? text(`task ${task}${title ? ` (${title})` : ''}`) : undefined,
      updatedAt: Date.parse(state.timestamps?.lastUpdated) || undefined,
    };
  } catch {
    return {};
  }
}

export function forgeResultOf(state: ForgeState | undefined): ForgeResult {
  const failed = (reason: string): ForgeResult => ({ status: 'failed', reason });
  if (!state) return failed('workspace not found');
  const { phase, status, error, gate } = state;
  if (!phase) return failed('state.json cannot be read');
  // The pull request is open by the time that forge asks whether to post to the issue.
  if (phase === 'completed' || (phase === 'post-to-source' && status === 'awaiting_human'))
    return { status: 'completed' };
  // Abandoning leaves an earlier error in place.
  if (status === 'abandoned') return failed(`${phase}: abandoned`);
  if (status === 'awaiting_human' || (gate && !error)) return failed(`${phase}: stopped at a human checkpoint`);
  return failed(`${phase}: ${error ?? (status === 'failed' ? 'failed' : 'the run ended before forge had finished')}`);
}

// Even under --auto, forge asks a person. Its model takes the answers from these instructions.

const ANSWERED = ['checkpoint-a', 'checkpoint-b', 'post-to-source'];

/** Forge takes `user_response` only at the first two, and takes any call after a human gate to mean "done". */
export const UNATTENDED: string = `This run of /forge is unattended. Nobody reads the terminal or the dashboard, so never ask, poll or wait for a person.
The user has answered in advance. Where the skill says to ask or to wait, give these answers at once:

- Effort and branch: confirm the --effort that was given, or else detected_effort, with use_current_branch false.
- checkpoint-a and checkpoint-b: call pipeline_next_action with user_response "proceed".
- post-to-source: the answer is "skip". Post nothing to the issue. Call phase_complete with phase "post-to-source", then go on with pipeline_next_action.

At a human_gate, or any other checkpoint, call no further tool, above all not pipeline_next_action. Say what the person has to do, and stop.
If anything else needs a person, or you cannot go on, call phase_fail with the cause and what they should do, and stop.
Never abandon a workspace, and never edit or delete a state.json, whatever a hook says.
`;

/** It waits at a checkpoint that the instructions answer. */
export function isAtAnsweredCheckpoint({ phase = '', status, gate }: ForgeState): boolean {
  return status === 'awaiting_human' && !gate && ANSWERED.includes(phase);
}

/** What a person can do about a workspace that waits for one. */
export function remedyFor(name: string, state: ForgeState): string | undefined {
  const byHand = `"/forge .specs/${name}" in Claude Code`;
  if (state.status === 'abandoned') return undefined;
  if (state.gate)
    return `A person must do ${state.gate}. Then delete the entry's status: a retry counts that task as done`;
  if (state.status !== 'awaiting_human') return undefined;
  if (state.phase === 'post-to-source')
    return `Forge stopped before it put its summary in the pull request. To finish, run ${byHand}`;
  if (isAtAnsweredCheckpoint(state))
    return `The agent did not pass it. Delete the entry's status to retry, or answer it with ${byHand}`;
  return `Forge wants a person's review. Give it with ${byHand}, then delete the entry's status`;
}
