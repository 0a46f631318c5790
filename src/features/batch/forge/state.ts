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
