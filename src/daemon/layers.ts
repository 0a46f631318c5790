import { withAccounts } from '../org/accounts/layer.js';
import { withBudget } from '../org/budget.js';
import type { Ending, Layer, Perform } from '../run/job.js';
import { withTimeout } from '../run/timeout.js';
import { neverUnverified } from '../run/verify.js';

/** Outermost first. They wrap a role's runner and a library handler alike. */
const layers: Layer[] = [withAccounts, withBudget, withTimeout, neverUnverified];

export function layered(core: Perform<Ending>): Perform {
  const perform = layers.reduceRight((next, layer) => layer(next), core);
  return async (job, signal) => {
    const ending = await perform(job, signal);
    return ending.end === 'limited' ? { end: 'failed', cause: ending.cause } : ending;
  };
}
