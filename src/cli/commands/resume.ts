import { resume } from '../../ops/resume.js';
import { type Command, commandFor } from '../command.js';
import { say } from '../output.js';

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
