import type { Attention } from '../../engine/attention.js';
import type { Workplace } from '../../engine/workplace.js';
import type { LaneSource } from '../../ops/lanes/attention.js';
import { ScheduleFolder } from '../schedules/folder.js';
import { diskPauseOf, shortageOf } from './disk.js';
import { badKeepSettings } from './settings.js';

export const upkeepAttention: LaneSource = async (workplace) => [
  ...fullDisk(workplace),
  ...badKeepSettings(workplace.office),
  ...(await new ScheduleFolder(workplace).read()).problems,
];

/** For when no daemon has paused the office: none is up, or it could not write. */
function fullDisk(workplace: Workplace): Attention[] {
  const shortage = shortageOf(workplace);
  if (!shortage || diskPauseOf(workplace.layout)) return [];
  return [{ kind: 'disk', key: 'disk', text: `The office cannot work: ${shortage.reason}`, remedy: shortage.remedy }];
}
