import { withAccounts } from '../accounts/layer.js';
import { withBudget } from '../budget/meter.js';
import type { Ending, Layer, Perform } from './job.js';
import { withTimeout } from './timeout.js';
import { neverUnverified } from './verify.js';

/** Outermost first. They wrap a role's runner and a library handler alike. */
const layers: Layer[] = [withAccounts, withBudget, withTimeout, neverUnverified];

export function layered(core: Perform<Ending>): Perform {
  const perform = layers.reduceRight((next, layer) => layer(next), core);
  return async (job, signal) => {
    const ending = await perform(job, signal);
    return ending.end === 'limited' ? { end: 'failed', cause: ending.cause } : ending;
  };
}
