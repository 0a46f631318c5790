import { gatherFacts } from '../../engine/facts.js';
import { isAgent } from '../../office/role.js';
import { routeOf } from '../../org/route.js';
import { instructionsFor, promptsFor } from '../../run/prompt.js';
import { briefingFor } from '../../task/briefing.js';
import { withKeys, withText } from '../../task/edit.js';
import { phrases } from '../../task/format/phrases.js';
import { type Task, textOf } from '../../task/task.js';
import { promptNotesOf } from './feature.js';
import type { Context } from './operation.js';

export type Preview = { role: string; instructions?: string; text: string; resumes: boolean };

/** What the task's next run would be sent. A role with no runner yet is shown what an agent would get. */
export function previewOf({ workplace, features }: Context, found: Task): Preview {
  const { office } = workplace;
  const role = office.role(routeOf(office, found) ?? found.assignee);
  const facts = gatherFacts(workplace, found);
  const { sections, set } = briefingFor(found, facts);
  const task = withKeys(withText(found, { to: found.state, sections }, phrases[facts.language]), set);
  if (role.runner === 'command') return { role: role.name, text: textOf(task), resumes: false };
  const { prompt, resume } = promptsFor(office, role, task, promptNotesOf(features));
  const resumed = isAgent(role) ? resume : undefined;
  return {
    role: role.name,
    instructions: instructionsFor(office, role),
    text: resumed?.prompt ?? prompt,
    resumes: !!resumed,
  };
}
