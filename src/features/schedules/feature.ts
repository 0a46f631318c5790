// Schedules: task files that are copied into the queue at the times of a cron pattern.

import type { Manifest } from '../../ops/base/manifest.js';
import { forgetRemovedSchedules, ScheduleFolder } from './folder.js';

export const schedules = {
  problems: async (workplace) => (await new ScheduleFolder(workplace).read()).problems,
  examine: async (workplace) => (await import('./slots.js')).examineSchedules(workplace),
  duties: async (daemon) => (await import('./duties.js')).scheduleDuties(daemon),
  prune: async ({ layout }) => forgetRemovedSchedules(layout),
} satisfies Manifest;
