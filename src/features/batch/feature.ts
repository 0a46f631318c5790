// Batches: a list of issue URLs, worked through by the claude-forge plugin.
import type { Manifest } from '../../ops/base/manifest.js';

export const batch = {
  // They need no office, run no agent and switch no branch.
  operations: {
    queueCreate: () => import('./operations/queue-create.js'),
    queueInit: () => import('./operations/queue-init.js'),
    queueNext: () => import('./operations/queue-next.js'),
    queueReport: () => import('./operations/queue-report.js'),
    queueUpdatePr: () => import('./operations/queue-update-pr.js'),
  },
  commands: {
    'Handoffs and batches': {
      'batch create': () => import('./commands/create.js'),
      'batch run': () => import('./commands/run.js'),
      'batch status': () => import('./commands/status.js'),
      'batch skills': () => import('./commands/skills.js'),
    },
  },
} satisfies Manifest;
