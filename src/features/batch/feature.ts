// Batches: a list of issue URLs, worked through by the claude-forge plugin.
import type { Manifest } from '../../ops/base/manifest.js';

const tools = () => import('./operations.js');
const commands = () => import('./commands.js');

export const batch = {
  operations: { queueCreate: tools, queueInit: tools, queueNext: tools, queueReport: tools, queueUpdatePr: tools },
  commands: {
    'Handoffs and batches': {
      'batch create': async () => ({ command: (await commands()).createCommand }),
      'batch run': async () => ({ command: (await commands()).runCommand }),
      'batch status': async () => ({ command: (await commands()).statusCommand }),
      'batch skills': async () => ({ command: (await commands()).skillsCommand }),
    },
  },
} satisfies Manifest;
