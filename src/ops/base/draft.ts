// What `add` and `delegate` have in common.
import * as v from 'valibot';
import { findTask } from '../../engine/find.js';
import type { Workplace } from '../../engine/workplace.js';
import { Refusal, UsageError } from '../../sys/errors.js';
import { parseDuration } from '../../sys/units.js';
import { formatTime } from '../../sys/zone.js';
import type { Draft } from '../../task/create.js';
import { roleName } from '../../task/format/values.js';
import { DEPENDENCY_POLICIES, PRIORITIES } from '../../task/header.js';
import { isId } from '../../task/name.js';
import type { Task } from '../../task/task.js';
import { described, toggle, words } from './operation.js';

export const draftFields = {
  role: words('who is to do it'),
  title: words('one line that says what is wanted'),
  body: v.optional(
    described(v.pipe(v.string(), v.regex(/^[^\0]*$/, 'It must be text.')), 'the request in full, as Markdown'),
  ),
  priority: v.optional(described(v.picklist(PRIORITIES), 'urgent goes first; oldest first within each')),
  after: v.optional(
    described(v.array(v.string()), 'id of a task that must finish first, and whose report it is given'),
  ),
  on_dependency_rejected: v.optional(
    described(v.picklist(DEPENDENCY_POLICIES), 'what to do if one of those does not succeed'),
  ),
  continues: v.optional(
    words('id of a task whose branch it works on or reviews; the same role also keeps its conversation'),
  ),
  not_before: v.optional(words('earliest start: a time such as "2027-01-04 09:30", or a delay such as 2h')),
  repo: v.optional(words('the repository to work in, from repos.yaml')),
  verify: v.optional(described(v.array(v.string()), 'a command that must pass before the task succeeds')),
  approval: toggle('hold it until a person approves'),
};

type DraftInput = v.InferOutput<v.StrictObjectSchema<typeof draftFields, undefined>>;

/** `held` are tasks that `after` may name although they are not in the queue yet. */
export async function draftFrom(workplace: Workplace, input: DraftInput, held: Task[] = []): Promise<Draft> {
  const { role, title, body, priority, on_dependency_rejected, repo, verify, not_before } = input;
  const idOf = async (typed: string): Promise<string> => {
    if (held.some(({ id }) => id === typed)) return typed;
    const { task, path } = await findTask(workplace, typed).catch((error: unknown) => {
      throw error instanceof Refusal ? new UsageError(error.message) : error;
    });
    if (!isId(task.id)) throw new UsageError(`${path} has no id yet. It gets one when a daemon sees it: intray up`);
    return task.id;
  };
  const delay = parseDuration(not_before ?? '');
  return {
    assignee: roleName(role),
    title,
    body,
    priority,
    repo,
    after: input.after?.length ? await Promise.all(input.after.map(idOf)) : undefined,
    on_dependency_rejected,
    continues: input.continues && (await idOf(input.continues)),
    not_before:
      delay === undefined ? not_before : formatTime(Date.now() + delay, workplace.office.company.timezone, true),
    verify: verify?.length ? verify : undefined,
    approval: input.approval ? 'required' : undefined,
  };
}
