import * as v from 'valibot';
import { record } from '../engine/events.js';
import { OFFICE_SCOPE, roleScope } from '../engine/pauses.js';
import { type Pause, setPause } from '../queue/pauses.js';
import { say } from '../sys/terminal.js';
import { type Command, commandFor } from './base/command.js';
import { operation, people, words } from './base/operation.js';

export const pause = operation({
  name: 'pause',
  summary: 'Start no more tasks, in the whole office or for one role. What is running finishes',
  input: v.strictObject({ role: v.optional(words('only this role')), reason: v.optional(words('why, for status')) }),
  allowed: people,
  async run({ workplace, by }, input): Promise<Pause> {
    const role = input.role && workplace.office.role(input.role).name;
    const paused: Pause = {
      scope: role ? roleScope(role) : OFFICE_SCOPE,
      cause: 'person',
      reason: input.reason ?? `${by} asked for it`,
      since: Date.now(),
      remedy: `intray resume ${role ?? ''}`.trim(),
    };
    await setPause(workplace.queue, paused);
    record(workplace, { type: 'paused', by, role, detail: input.reason });
    return paused;
  },
});

export const command: Command = commandFor(pause, {
  args: ['role'],
  examples: ['intray pause', 'intray pause engineer --reason "Release freeze"'],
  print: ({ remedy }) => say(`Paused. What is running will finish. To go on: ${remedy}`),
});
