import { organisationDuties } from '../daemon/duties/organisation.js';
import { queueDuties } from '../daemon/duties/queue.js';
import type { DutyMaker } from '../daemon/scheduler.js';
import type { Values } from '../ops/base/feature.js';
import { features } from './manifests.js';

/** What a daemon does besides running tasks, in this order. `up` has the options typed there. */
export function dutiesFor(up?: Values): DutyMaker[] {
  const ofFeatures = features.map(
    (feature): DutyMaker =>
      async (daemon) =>
        feature.duties?.(daemon, { up, features }) ?? [],
  );
  return [queueDuties, organisationDuties, ...ofFeatures];
}
