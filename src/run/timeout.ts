import { awakeTimer } from '../sys/clock.js';
import { formatDuration } from '../sys/units.js';
import type { Layer } from './job.js';

export const withTimeout: Layer = (next) => async (job, signal) => {
  const run = new AbortController();
  const stop = (): void => run.abort();
  const timer = awakeTimer(job.role.timeout, stop);
  signal.addEventListener('abort', stop);
  if (signal.aborted) stop();
  try {
    const result = await next(job, run.signal);
    if (result.end !== 'stopped' || signal.aborted || !run.signal.aborted) return result;
    // Its `outage` is kept: time that ran out while the provider was down is no fault of the task.
    return { ...result, end: 'failed', cause: `It timed out after ${formatDuration(job.role.timeout)}.` };
  } finally {
    timer.cancel();
    signal.removeEventListener('abort', stop);
  }
};
