import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import { place } from '../queue/place.js';
import { type Command, commandFor } from './base/command.js';
import { operation, people, taskId } from './base/operation.js';
import { type Steered, steerTask } from './base/steering.js';
import { printSteered } from './base/task-rows.js';

export const retry = operation({
  name: 'retry',
  summary: 'Run a finished task again, skip the wait before a retry, or give back a task that was taken by hand',
  input: v.strictObject({ id: taskId }),
  allowed: people,
  async run(context, { id }): Promise<Steered> {
    const { workplace } = context;
    let entry = await findTask(workplace, id);
    if (entry.state === 'archive')
      entry = await findTask(workplace, (await place(workplace.layout, entry.path, 'done', entry.name)) ?? id);
    return steerTask(context, entry, { type: 'retry' });
  },
});

export const command: Command = commandFor(retry, {
  args: ['id'],
  examples: ['intray retry k3f9q2'],
  print: printSteered,
});
