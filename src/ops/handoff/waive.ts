import * as v from 'valibot';
import { waiveHandoff } from '../../handoff/decisions.js';
import { operation, words } from '../operation.js';
import { type HandoffSummary, handoffId, summaryOf } from './views.js';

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
