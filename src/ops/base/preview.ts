import { planOf } from '../../changes/plan.js';
import { openChange } from '../../changes/record.js';
import { gatherFacts } from '../../engine/facts.js';
import type { Workplace } from '../../engine/workplace.js';
import { baseOf } from '../../git/base.js';
import { isAgent } from '../../office/role.js';
import { routeOf } from '../../org/route.js';
import { openMirror } from '../../run/checkouts/mirrors.js';
import { repoOf } from '../../run/place.js';
import { instructionsFor, promptsFor, type RunPlace } from '../../run/prompt.js';
import { briefingFor } from '../../task/briefing.js';
import { withKeys, withText } from '../../task/edit.js';
import { phrases } from '../../task/format/phrases.js';
import { type Task, textOf } from '../../task/task.js';
import { promptNotesOf } from './feature.js';
import type { Context } from './operation.js';

export type Preview = { role: string; instructions?: string; text: string; resumes: boolean };

/** What the task's next run would be sent. A role with no runner yet is shown what an agent would get. */
export async function previewOf({ workplace, features }: Context, found: Task): Promise<Preview> {
  const { office } = workplace;
  const role = office.role(routeOf(office, found) ?? found.assignee);
  const facts = gatherFacts(workplace, found);
  const { sections, set } = briefingFor(found, facts);
  const task = withKeys(withText(found, { to: found.state, sections }, phrases[facts.language]), set);
  if (role.runner === 'command') return { role: role.name, text: textOf(task), resumes: false };
  // The repository may be on another machine, and the rest is still worth showing.
  const place = await placeOf(workplace, task).catch(() => undefined);
  const { prompt, resume } = promptsFor(office, role, task, promptNotesOf(features), place);
  const resumed = isAgent(role) ? resume : undefined;
  return {
    role: role.name,
    instructions: instructionsFor(office, role),
    text: resumed?.prompt ?? prompt,
    resumes: !!resumed,
  };
}

async function placeOf(workplace: Workplace, task: Task): Promise<RunPlace | undefined> {
  const repo = repoOf(workplace.office, task);
  if (!repo) return undefined;
  const mirror = await openMirror(workplace, repo);
  const { key, branch } = await planOf(workplace, mirror, repo, task, false);
  const base = await baseOf(mirror, openChange(workplace.layout, key)?.base ?? repo.base);
  return { branch, base: base.name, news: [] };
}
