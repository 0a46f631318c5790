import { backlogOf, badAmong, survey } from '../../org/patrol/survey.js';
import { readEntries } from '../../queue/entry.js';
import { nearest } from '../../sys/suggest.js';
import { conditionNamedBy } from '../../task/conditions.js';
import { headerSchema, KEYS_FOR_PEOPLE } from '../../task/header.js';
import type { Check, Finding } from './finding.js';

export const taskFiles: Check = (workplace) => {
  const { queue, office } = workplace;
  // Tasks cannot be read without the office's time zone.
  if (!office.companyFile.read().value) return [];
  const inbox = readEntries(queue, 'inbox');
  const bad = [
    ...survey(workplace, backlogOf(workplace, inbox)).bad,
    ...badAmong(workplace, readEntries(queue, 'done')),
  ];
  const slips = inbox.flatMap(({ task, path }) =>
    Object.keys(task?.data ?? {}).flatMap((key): Finding[] => {
      const meant =
        key in headerSchema.entries || conditionNamedBy(key) === 'approval' ? undefined : nearest(key, KEYS_FOR_PEOPLE);
      return meant ? [{ level: 'warning', file: path, text: `"${key}" is ignored. Did you mean "${meant}"?` }] : [];
    }),
  );
  return [...bad.map(({ path, problem }): Finding => ({ level: 'task', file: path, text: problem })), ...slips];
};
