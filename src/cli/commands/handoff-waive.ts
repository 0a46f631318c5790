import { handoffWaive } from '../../ops/handoff/waive.js';
import { type Command, commandFor } from '../command.js';
import { printDecided } from '../handoffs.js';

export const command: Command = commandFor(handoffWaive, {
  args: ['id', 'reason'],
  examples: ['intray handoff waive 3f2a9c1 "Only the date in the PDF differs"'],
  print: printDecided,
});
