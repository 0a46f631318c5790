import * as v from 'valibot';
import { isManager } from '../office/role.js';
import { delegate as handDown } from '../org/delegate.js';
import { heldTasks } from '../queue/run-requests.js';
import { ownTask, type Run } from '../run/actor.js';
import { type Command, commandFor } from './base/command.js';
import { draftFields, draftFrom } from './base/draft.js';
import { operation } from './base/operation.js';
import { BODY_FILE, withTextFromFile } from './base/text-option.js';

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
});

export const command: Command = commandFor(delegate, {
  args: ['role', 'title'],
  options: BODY_FILE,
  prepare: (values) => withTextFromFile(values, 'body', 'body_file'),
  examples: [
    'fix=$(intray delegate engineer "Fix the login button")',
    'intray delegate reviewer "Review the fix" --after "$fix" --continues "$fix"',
  ],
  print: ({ id }, page) => page.line(id),
});
