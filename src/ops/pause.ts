// Holding new runs back, and letting them go again.
import * as v from 'valibot';
import { record } from '../engine/events.js';
import { OFFICE_SCOPE, pauseOf, roleScope } from '../engine/pauses.js';
import { activePauses, liftPause, type Pause, setPause } from '../queue/pauses.js';
import { say } from '../sys/terminal.js';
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
  cli: {
    args: ['role'],
    examples: ['intray pause', 'intray pause engineer --reason "Release freeze"'],
    print: ({ remedy }) => say(`Paused. What is running will finish. To go on: ${remedy}`),
  },
});

export const resume = operation({
  name: 'resume',
  summary: "Lift every pause, or one role's",
  input: v.strictObject({ role: v.optional(words('only this role')) }),
  allowed: people,
  async run({ workplace, by, say }, input): Promise<{ lifted: string[] }> {
    const { layout, office, queue } = workplace;
    const role = input.role && office.role(input.role).name;
    const lifted = activePauses(layout, Date.now()).filter(({ scope }) => !role || scope === roleScope(role));
    await queue.desk();
    for (const pause of lifted) await liftPause(layout, pause);
    if (lifted.length > 0) record(workplace, { type: 'resumed', by, role });
    const still = role && pauseOf(workplace, role);
    if (still) say(`${role} is still held by a wider pause (${still.reason}). Lift that with: intray resume`);
    return { lifted: lifted.map(({ scope }) => scope) };
  },
  cli: {
    args: ['role'],
    examples: ['intray resume', 'intray resume engineer'],
    print: ({ lifted }) =>
      say(lifted.length > 0 ? `Resumed ${[...new Set(lifted)].map(inWords).join(', ')}.` : 'There was no such pause.'),
  },
});

/** A scope is `office`, `role:NAME` or `account:NAME`. */
function inWords(scope: string): string {
  return `the ${scope.replace(':', ' ')}`;
}
