// Batches: a list of issue URLs, worked through by the claude-forge plugin.
import type { Manifest } from '../../ops/base/manifest.js';

const tools = () => import('./operations.js');
const commands = () => import('./commands.js');

export const batch = {
  operations: { queueCreate: tools, queueInit: tools, queueNext: tools, queueReport: tools, queueUpdatePr: tools },
  commands: {
    'Handoffs and batches': { batchCreate: commands, batchRun: commands, batchStatus: commands, batchSkills: commands },
  },
} satisfies Manifest;
