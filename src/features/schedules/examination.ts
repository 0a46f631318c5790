import type { Workplace } from '../../engine/workplace.js';
import { formatTime } from '../../sys/zone.js';
import { fine, type Problem, warning } from '../../task/problem.js';
import { ScheduleFolder } from './folder.js';
import { nextSlot } from './slots.js';

/** Tells `doctor` when each schedule is next due. */
export async function examineSchedules(workplace: Workplace): Promise<Problem[]> {
  const { templates } = await new ScheduleFolder(workplace).read();
  return templates.map((template) => {
    const next = nextSlot(workplace, template);
    const named = `${template.name} (${template.timetable.pattern})`;
    if (next === undefined) return warning('schedules', `${named} has no slot left`, 'correct it, or delete its file');
    const time = formatTime(next, template.model.zone);
    if (next > Date.now()) return fine('schedules', `${named} is next due at ${time}`);
    return warning('schedules', `${named} has been due since ${time}`, 'intray up');
  });
}
