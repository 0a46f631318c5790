// What holds the office up now, and when its schedules fall due.

import { laneAttention } from '../../../ops/lanes/attention.js';
import { deadRoles, pauses } from '../../../org/patrol/roles.js';
import { backlogOf, survey } from '../../../org/patrol/survey.js';
import { formatTime } from '../../../sys/zone.js';
import { ScheduleFolder } from '../../schedules/folder.js';
import { type Examination, fine, problem, warning } from './diagnosis.js';

export const running: Examination = async (workplace) => {
  const seen = survey(workplace, backlogOf(workplace));
  // `check` has named the bad files, and Slack has an examination of its own.
  const beyond = (await laneAttention(workplace)).filter(
    ({ kind, file }) => kind !== 'slack' && (!file || (kind !== 'settings' && kind !== 'bad-file')),
  );
  return [...pauses(seen), ...deadRoles(seen), ...beyond].map(({ kind, key, text, remedy }) =>
    /^(disk|pause\.office\.disk\.)/.test(key) ? problem('disk', text, remedy) : warning(kind, text, remedy),
  );
};

export const schedules: Examination = async (workplace) => {
  const { templates } = await new ScheduleFolder(workplace).read();
  const { nextSlot } = await import('../../schedules/slots.js');
  return templates.map((template) => {
    const next = nextSlot(workplace, template);
    const named = `${template.name} (${template.timetable.pattern})`;
    if (next === undefined) return warning('schedules', `${named} has no slot left`, 'correct it, or delete its file');
    const time = formatTime(next, template.model.zone);
    if (next > Date.now()) return fine('schedules', `${named} is next due at ${time}`);
    return warning('schedules', `${named} has been due since ${time}`, 'intray up');
  });
};
