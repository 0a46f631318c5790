import { queueCreate } from './queue-create.js';
import { queueInit } from './queue-init.js';
import { queueNext } from './queue-next.js';
import { queueReport } from './queue-report.js';
import { queueUpdatePr } from './queue-update-pr.js';

/** They need no office, run no agent and switch no branch. */
export const batchOperations = { queueCreate, queueInit, queueNext, queueReport, queueUpdatePr };
