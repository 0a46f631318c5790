import * as v from 'valibot';
import { type Command, commandFor } from '../../../ops/base/command.js';
import { operation, people, words } from '../../../ops/base/operation.js';
import { rejectHandoff } from '../decisions.js';
import { type HandoffSummary, handoffId, printDecided, summaryOf } from './views.js';

export const handoffReject = operation({
  name: 'handoff_reject',
  summary: 'Turn down an open handoff, and cancel its task if it has one',
  input: v.strictObject({ id: handoffId, reason: v.optional(words('why, for the receipt')) }),
  allowed: people,
  async run({ workplace, by }, { id, reason }): Promise<HandoffSummary> {
    return summaryOf(await rejectHandoff(workplace, id, reason ?? `By ${by}.`, by));
  },
});

export const command: Command = commandFor(handoffReject, {
  args: ['id', 'reason'],
  examples: ['intray handoff reject 3f2a9c1 "We stay on 1.3 until the paper is out"'],
  print: printDecided,
});
