import { organisationDuties } from '../daemon/duties/organisation.js';
import { queueDuties } from '../daemon/duties/queue.js';
import type { DutyMaker } from '../daemon/scheduler.js';

/** What every daemon does besides running tasks, in this order. */
export const duties: DutyMaker[] = [queueDuties, organisationDuties];
