import { agentRoles, instructionFiles } from './agents.js';
import type { Check } from './finding.js';
import { readableSettings, repositories, roleReferences, routes } from './settings.js';
import { taskFiles } from './tasks.js';

export const checks: Check[] = [
  readableSettings,
  roleReferences,
  routes,
  instructionFiles,
  agentRoles,
  repositories,
  taskFiles,
];
