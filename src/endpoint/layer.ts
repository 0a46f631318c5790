// Gives a run an address of its own at which it reaches its daemon, and closes it when the run ends.

import { isAgent } from '../office/role.js';
import type { Layer } from '../run/job.js';
import type { Offer } from './server.js';

/** A command that is not confined works on the office's files itself, so its daemon need load none of this. */
export const withEndpoint =
  (offer: Offer): Layer =>
  (next) =>
  async (job, signal) => {
    if (!isAgent(job.role) && !job.supervision.sandbox) return next(job, signal);
    const { endpoint, close } = await (await import('./server.js')).openEndpoint(job, offer);
    try {
      return await next({ ...job, endpoint }, signal);
    } finally {
      await close();
    }
  };
