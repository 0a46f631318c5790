import * as v from 'valibot';
import { closeHandoff } from '../../handoff/decisions.js';
import { findHandoff, isOpen, readLane } from '../../handoff/lane.js';
import { checkoutOf } from '../../handoff/origin.js';
import { receivingParty } from '../../handoff/receiver.js';
import { Refusal } from '../../sys/errors.js';
import { operation, people, words } from '../operation.js';
import { withHeartbeat } from './heartbeat.js';
import { type HandoffSummary, handoffId, summaryOf } from './views.js';

export const handoffDone = operation({
  name: 'handoff_done',
  summary: 'Close an approved handoff that you have carried out and committed. Its preflight must now change nothing',
  input: v.strictObject({ id: handoffId, note: v.optional(words('what was done and what changed, for the receipt')) }),
  allowed: people,
  otherwise: 'Your work is checked when your task ends.',
  async run({ workplace, by, signal, say }, { id, note }): Promise<HandoffSummary> {
    const { address, to } = findHandoff(readLane(workplace), id);
    const directory = await checkoutOf(receivingParty(workplace, to), process.cwd());
    say(`Checking the last commit in ${directory}`);
    const closing = { note: note ?? `By ${by}.`, directory, signal };
    const handoff = await withHeartbeat(workplace, () => closeHandoff(workplace, address, closing, by));
    if (!isOpen(handoff)) return summaryOf(handoff);
    const { reason, remedy } = handoff;
    throw new Refusal(`${address} is blocked. ${reason}\nThe evidence: intray handoff show ${address}\n→ ${remedy}`);
  },
});
