// Upkeep: what lets an office be left alone. It watches the disk, prunes, makes a service, and has `doctor`.

import type { Manifest } from '../../ops/base/manifest.js';
import { shortageOf, spendReserve, upkeepProblems } from './disk.js';

const modules = { doctor: () => import('./doctor/doctor.js'), service: () => import('./service/service.js') };

export const upkeep = {
  operations: modules,
  commands: { 'Setting up': modules },
  settings: { company: ['keep'] },
  problems: async (workplace) => upkeepProblems(workplace),
  async beforeUp(workplace) {
    // On a full disk, the daemon needs the reserved room even to register itself.
    if (shortageOf(workplace)) spendReserve(workplace.layout);
  },
  duties: async (daemon, { features }) => (await import('./duties.js')).upkeepDuties(daemon, features),
} satisfies Manifest;
