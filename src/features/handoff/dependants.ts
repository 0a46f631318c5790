import * as v from 'valibot';
import type { PromptNotes } from '../../run/job.js';
import { names } from '../../task/format/values.js';

/** Tells a run which repositories it may have to hand off to. */
export const dependantsNote: PromptNotes = (office, { header: { repo } }) => {
  if (repo === undefined) return [];
  const dependants = [...office.repos.values()]
    .filter(({ data }) => v.parse(v.fallback(names, []), data.depends_on).includes(repo))
    .map(({ name }) => name);
  const advice = 'If you change its behaviour, or are in doubt, call `handoff_send` once you have committed.';
  return dependants.length > 0 ? [`These repositories depend on it: ${dependants.join(', ')}. ${advice}`] : [];
};
