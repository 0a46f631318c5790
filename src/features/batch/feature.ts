import type { Feature } from '../../ops/base/feature.js';

export const batch: Feature = {
  commands: {
    'Other lanes': {
      'batch create': () => import('./commands/create.js'),
      'batch run': () => import('./commands/run.js'),
      'batch status': () => import('./commands/status.js'),
      'batch skills': () => import('./commands/skills.js'),
    },
  },
};
