import { badFile } from '../../org/patrol/files.js';
import { backlogOf, badAmong, survey } from '../../org/patrol/survey.js';
import { readEntries } from '../../queue/entry.js';
import { nearest } from '../../sys/text.js';
import { conditionNamedBy } from '../../task/conditions.js';
import { headerSchema, KEYS_FOR_PEOPLE } from '../../task/header.js';
import { type Check, faultIn } from './finding.js';

export const taskFiles: Check = (workplace) => {
  const { queue, office } = workplace;
  // Tasks cannot be read without the office's time zone.
  if (!office.companyFile.read().value) return [];
  const inbox = readEntries(queue, 'inbox');
  const bad = [
    ...survey(workplace, backlogOf(workplace, inbox)).bad,
    ...badAmong(workplace, readEntries(queue, 'done')),
  ];
  const misspelt = inbox.flatMap(({ task, path }) =>
    Object.keys(task?.data ?? {}).flatMap((key) => {
      const meant =
        key in headerSchema.entries || conditionNamedBy(key) === 'approval' ? undefined : nearest(key, KEYS_FOR_PEOPLE);
      return faultIn(path, meant && `"${key}" is ignored. Did you mean "${meant}"?`, 'warning');
    }),
  );
  return [...bad.map(({ path: file, problem }) => badFile({ file }, { cause: problem })), ...misspelt];
};
