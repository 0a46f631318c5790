import * as v from 'valibot';
import { type Command, commandFor } from '../../../ops/base/command.js';
import { operation, people, toggle, words } from '../../../ops/base/operation.js';
import { approveHandoff } from '../decisions.js';
import { type HandoffSummary, handoffId, printDecided, summaryOf } from './views.js';

export const handoffApprove = operation({
  name: 'handoff_approve',
  summary: "Approve a handoff, which makes it a task for the receiver's role",
  input: v.strictObject({
    id: handoffId,
    hash: v.optional(words('approve only if it still has this hash, from handoff show')),
    by_hand: toggle('make no task: you or your agent will do it, and close it with "handoff done"'),
  }),
  allowed: people,
  async run({ workplace, by }, { id, hash, by_hand }): Promise<HandoffSummary> {
    return summaryOf(await approveHandoff(workplace, id, { hash, byHand: by_hand }, by));
  },
});

export const command: Command = commandFor(handoffApprove, {
  args: ['id'],
  examples: [
    'intray handoff approve analysis/library-3f2a9c1-skip-missing-values',
    'intray handoff approve 3f2a9c1 --by-hand',
  ],
  print: printDecided,
});
