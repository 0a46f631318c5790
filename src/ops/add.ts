import * as v from 'valibot';
import { submit } from '../org/submit.js';
import { write } from '../sys/terminal.js';
import { roleName } from '../task/format/values.js';
import { type Command, commandFor, inputFor } from './base/command.js';
import { draftFields, draftFrom } from './base/draft.js';
import { operation, people, words } from './base/operation.js';
import { BODY_FILE, withTextFromFile } from './base/text-option.js';
import { summaryOf, type TaskSummary } from './base/views.js';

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

const adding: Command = commandFor(add, {
  args: ['role', 'title'],
  options: { ...BODY_FILE, '--wait': 'wait for it to end, print its report, and exit 1 unless it succeeded' },
  examples: [
    'intray add engineer "Fix the login button" --priority urgent',
    'intray add orchestrator "来週のリリースノートを書く" --body-file notes.md --wait',
    'intray add reviewer "Review the fix" --after k3f9q2',
  ],
  print: ({ id }, page) => page.line(id),
});

export const command: Command = {
  ...adding,
  async run(session, typed) {
    const values = withTextFromFile(typed, 'body', 'body_file');
    if (!values.wait) return adding.run(session, values);
    const { id } = await session.call(add, inputFor(add, values));
    if (!values.json) write(1, `${id}\n`);
    // A desk with no heartbeat would be taken for dead by other machines during a long wait.
    session.close();
    return (await import('./wait.js')).command.run(session, { id, json: values.json });
  },
};
