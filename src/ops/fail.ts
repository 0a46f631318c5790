import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import { saveRunRequest } from '../queue/run-requests.js';
import { ownTask } from '../run/actor.js';
import { UsageError } from '../sys/errors.js';
import { say } from '../sys/terminal.js';
import { type Command, commandFor } from './base/command.js';
import { anyone, operation, toggle, words } from './base/operation.js';
import { type Steered, steerTask } from './base/steering.js';
import { printSteered } from './base/task-rows.js';
import { summaryOf } from './base/views.js';

export const fail = operation({
  name: 'fail',
  summary: 'End a task as failed or rejected, with no retry. Inside a run it is your own task, once the run ends',
  input: v.strictObject({
    id: v.optional(words('the task; leave it out inside a run')),
    reason: v.optional(words('why')),
    rejected: toggle('the work was looked at and turned down, as by a review'),
  }),
  allowed: anyone,
  async run(context, { id, reason, rejected }): Promise<Steered> {
    const { workplace, actor } = context;
    const verdict = { end: rejected ? 'rejected' : 'failed', cause: reason ?? `By ${context.by}.` } as const;
    if (actor.kind !== 'run') {
      if (id === undefined) throw new UsageError('Say which task: intray fail ID [REASON]');
      return steerTask(context, await findTask(workplace, id), { type: 'finish', result: { ...verdict, final: true } });
    }
    const { entry, take } = ownTask(workplace, actor);
    if (reason === undefined) throw new UsageError('Say why: intray fail REASON');
    if (id !== undefined && id !== entry.task.id)
      throw new UsageError('A run can fail only its own task. Give just the reason.');
    await saveRunRequest(workplace.queue, take, 'verdict', verdict);
    return { ...summaryOf(entry), pending: true };
  },
});

export const command: Command = commandFor(fail, {
  args: ['id', 'reason'],
  // Inside a run the one argument is the reason.
  prepare: (values, { actor }) =>
    actor.kind === 'run' && values.reason === undefined ? { ...values, id: undefined, reason: values.id } : values,
  examples: [
    'intray fail k3f9q2 "The vendor has shut down"',
    'intray fail --rejected "The tests do not cover logout"   # inside a run',
  ],
  print: (task, page) => (task.pending ? say('This will be the outcome once the run ends.') : printSteered(task, page)),
});
