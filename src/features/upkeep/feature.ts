import type { Feature } from '../../ops/base/feature.js';
import { laneAttention } from '../../ops/lanes/attention.js';

export const upkeep: Feature = {
  commands: {
    'Setting up': {
      doctor: () => import('./doctor/doctor.js'),
      service: () => import('./service/service.js'),
    },
  },
  duties: () => async (daemon) => {
    const [{ upkeepDuties }, { scheduleDuties }] = await Promise.all([
      import('./duties.js'),
      import('../schedules/duties.js'),
    ]);
    const upkeeping = await upkeepDuties(daemon, laneAttention);
    return [...upkeeping, ...(await scheduleDuties(daemon))];
  },
};
