import * as v from 'valibot';
import { type Command, commandFor } from '../../../ops/base/command.js';
import { operation, words } from '../../../ops/base/operation.js';
import { waiveHandoff } from '../decisions.js';
import { type HandoffSummary, handoffId, printDecided, summaryOf } from './views.js';

export const handoffWaive = operation({
  name: 'handoff_waive',
  summary: 'Close a handoff as done although its closing check failed. Only a person may',
  input: v.strictObject({
    id: handoffId,
    reason: words('why it is done all the same, for the receipt'),
    hash: v.optional(words('waive only if it still has this hash, from handoff show')),
  }),
  // Whoever calls an MCP tool is a model, even in a person's own session.
  allowed: (actor) => actor.kind === 'person' && actor.via !== 'mcp',
  otherwise: 'Only a person can waive a check.',
  async run({ workplace, by }, { id, reason, hash }): Promise<HandoffSummary> {
    return summaryOf(await waiveHandoff(workplace, id, { reason, hash }, by));
  },
});

export const command: Command = commandFor(handoffWaive, {
  args: ['id', 'reason'],
  examples: ['intray handoff waive 3f2a9c1 "Only the date in the PDF differs"'],
  print: printDecided,
});
