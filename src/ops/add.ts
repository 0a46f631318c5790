// New tasks: a person adds them, and a manager delegates them.
import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import type { Workplace } from '../engine/workplace.js';
import { isManager } from '../office/role.js';
import { delegate as handDown } from '../org/delegate.js';
import { submit } from '../org/submit.js';
import { heldTasks } from '../queue/run-requests.js';
import { ownTask, type Run } from '../run/actor.js';
import { Refusal, UsageError } from '../sys/errors.js';
import { write } from '../sys/terminal.js';
import { parseDuration } from '../sys/units.js';
import { formatTime } from '../sys/zone.js';
import type { Draft } from '../task/create.js';
import { roleName } from '../task/format/values.js';
import { DEPENDENCY_POLICIES, PRIORITIES } from '../task/header.js';
import { isId } from '../task/name.js';
import type { Task } from '../task/task.js';
import { described, operation, people, toggle, words } from './base/operation.js';
import { BODY_FILE, withTextFromFile } from './base/text-option.js';
import { summaryOf, type TaskSummary } from './base/views.js';

const draftFields = {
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
  continues: v.optional(words('id of a task whose work it carries on; the same role also keeps its conversation')),
  not_before: v.optional(words('earliest start: a time such as "2027-01-04 09:30", or a delay such as 2h')),
  repo: v.optional(words('the repository to work in, from repos.yaml')),
  branch: v.optional(words('a branch of your own naming to work on. It stays apart, and is merged only if you ask')),
  verify: v.optional(described(v.array(v.string()), 'a command that must pass before the task succeeds')),
  approval: toggle('hold it until a person approves'),
};

type DraftInput = v.InferOutput<v.StrictObjectSchema<typeof draftFields, undefined>>;

/** `held` are tasks that `after` may name although they are not in the queue yet. */
async function draftFrom(workplace: Workplace, input: DraftInput, held: Task[] = []): Promise<Draft> {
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
    branch: input.branch,
    after: input.after?.length ? await Promise.all(input.after.map(idOf)) : undefined,
    on_dependency_rejected,
    continues: input.continues && (await idOf(input.continues)),
    not_before:
      delay === undefined ? not_before : formatTime(Date.now() + delay, workplace.office.company.timezone, true),
    verify: verify?.length ? verify : undefined,
    approval: input.approval ? 'required' : undefined,
  };
}

export const add = operation({
  name: 'add',
  summary: 'Add a task',
  input: v.strictObject({
    ...draftFields,
    budget: v.optional(words('limits for it and its subtasks, such as "usd=5 tokens=2M runs=10 time=1h"')),
    from: v.optional(words('who is asking; a manager named here gets the result before it is reported')),
  }),
  allowed: people,
  otherwise: 'A manager hands work down with "delegate".',
  async run({ workplace, by }, { from, budget, ...input }): Promise<TaskSummary> {
    const draft = await draftFrom(workplace, input);
    return summaryOf(
      await submit(workplace, { ...draft, from: from && roleName(from), extra: { budget: budgetFrom(budget) } }, by),
    );
  },
  cli: {
    args: ['role', 'title'],
    options: { ...BODY_FILE, '--wait': 'wait for it to end, print its report, and exit 1 unless it succeeded' },
    examples: [
      'intray add engineer "Fix the login button" --priority urgent',
      'intray add orchestrator "来週のリリースノートを書く" --body-file notes.md --wait',
      'intray add reviewer "Review the fix" --after k3f9q2',
    ],
    prepare: (values) => withTextFromFile(values, 'body', 'body_file'),
    print: ({ id }, page) => page.line(id),
    async run({ session, values, call, runAsUsual }) {
      if (!values.wait) return runAsUsual();
      const { id } = await call();
      if (!values.json) write(1, `${id}\n`);
      // A desk with no heartbeat would be taken for dead by other machines during a long wait.
      session.close();
      return runAsUsual((await import('./wait.js')).wait, { id, json: values.json });
    },
  },
});

/** The values stay as typed, to be checked like those of any task file. */
function budgetFrom(typed: string | undefined): Record<string, string> | undefined {
  const pairs = typed
    ?.replaceAll(/[{}]/g, '')
    .trim()
    .split(/[\s,]+(?=[a-z]+ *[=:])/i);
  return (
    pairs && Object.fromEntries(pairs.map((pair) => pair.split(/ *[=:] */)).map(([key, value = '']) => [key, value]))
  );
}

export const delegate = operation({
  name: 'delegate',
  summary: 'Hand a subtask down. Subtasks start when your run ends, and you are resumed with their reports',
  input: v.strictObject(draftFields),
  allowed: (actor, role) => actor.kind === 'run' && isManager(role),
  otherwise: 'It is for roles that have delegates_to; a person uses "add".',
  async run({ workplace, actor }, input): Promise<{ id: string; assignee: string; title: string }> {
    const run = actor as Run;
    const held = heldTasks(workplace.queue, ownTask(workplace, run).take);
    const { id, assignee, title } = await handDown(workplace, run, await draftFrom(workplace, input, held));
    return { id, assignee, title };
  },
  cli: {
    args: ['role', 'title'],
    options: BODY_FILE,
    prepare: (values) => withTextFromFile(values, 'body', 'body_file'),
    examples: [
      'fix=$(intray delegate engineer "Fix the login button")',
      'intray delegate reviewer "Review the fix" --after "$fix"',
    ],
    print: ({ id }, page) => page.line(id),
  },
});
