// Tells a provider that fails for everyone from one that fails for one task.

import { agentEnvironmentOf, optionsOf } from '../../run/agent.js';
import type { Job } from '../../run/job.js';
import { workdirOf } from '../../run/place.js';
import type { RunEvent } from '../../runners/runner.js';
import { type AgentName, runners } from '../../runners/table.js';
import { MINUTE } from '../../sys/clock.js';
import { recordSpend } from '../budget.js';

const PATIENCE_MS = MINUTE;

/** Sends a request that holds nothing of the task. */
export async function providerAnswers(job: Job, signal: AbortSignal): Promise<boolean> {
  const { workplace, role, supervision } = job;
  const cwd = workdirOf(workplace.office, role);
  const emit = (event: RunEvent): void => {
    if (event.type === 'usage') recordSpend(job, event.usage);
  };
  const end = await runners[role.runner as AgentName].run(
    {
      ...supervision,
      ...optionsOf(workplace.office.root, role),
      tools: [],
      prompt: 'This is a test of the connection. Use no tool, and reply only "OK".',
      cwd,
      env: agentEnvironmentOf(job, cwd),
      emit,
    },
    AbortSignal.any([signal, AbortSignal.timeout(Math.min(PATIENCE_MS, role.timeout))]),
  );
  return end.end === 'succeeded';
}
