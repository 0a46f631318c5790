// The concerns that wrap every run.

import { neverUnverified } from '../changes/joining/perform.js';
import { withAccounts } from '../org/accounts/layer.js';
import { withBudget } from '../org/budget.js';
import { withSandbox } from '../org/sandbox/layer.js';
import type { Ending, Layer, Perform } from '../run/job.js';
import { withTimeLimit } from '../sys/clock.js';
import { reservePorts } from '../sys/ports.js';
import { formatDuration } from '../sys/units.js';

const withTimeout: Layer = (next) => async (job, signal) => {
  const { value: ending, timedOut } = await withTimeLimit(job.role.timeout, signal, (limited) => next(job, limited));
  if (ending.end !== 'stopped' || !timedOut) return ending;
  // Its `outage` is kept: time that ran out while the provider was down is no fault of the task.
  return { ...ending, end: 'failed', cause: `It timed out after ${formatDuration(job.role.timeout)}.` };
};

const withPorts: Layer = (next) => async (job, signal) => {
  const { first, release } = await reservePorts();
  try {
    return await next({ ...job, port: first }, signal);
  } finally {
    release();
  }
};

/** Outermost first. They wrap a role's runner and a library handler alike. */
const layers: Layer[] = [withAccounts, withBudget, withTimeout, neverUnverified];

/** Only work that starts processes can be given a sandbox and ports. */
export function layered(core: Perform<Ending>, { startsProcesses = true } = {}): Perform {
  const all = startsProcesses ? [withSandbox, withPorts, ...layers] : layers;
  const perform = all.reduceRight((next, layer) => layer(next), core);
  return async (job, signal) => {
    const ending = await perform(job, signal);
    return ending.end === 'limited' ? { end: 'failed', cause: ending.cause } : ending;
  };
}
