import * as v from 'valibot';
import { record } from '../engine/events.js';
import { pauseOf, roleScope } from '../engine/pauses.js';
import { activePauses, liftPause } from '../queue/pauses.js';
import { say } from '../sys/terminal.js';
import { type Command, commandFor } from './base/command.js';
import { operation, people, words } from './base/operation.js';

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
});

export const command: Command = commandFor(resume, {
  args: ['role'],
  examples: ['intray resume', 'intray resume engineer'],
  print: ({ lifted }) =>
    say(lifted.length > 0 ? `Resumed ${[...new Set(lifted)].map(inWords).join(', ')}.` : 'There was no such pause.'),
});

/** A scope is `office`, `role:NAME` or `account:NAME`. */
function inWords(scope: string): string {
  return `the ${scope.replace(':', ' ')}`;
}
