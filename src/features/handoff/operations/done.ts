import * as v from 'valibot';
import { type Command, commandFor } from '../../../ops/base/command.js';
import { operation, people, words } from '../../../ops/base/operation.js';
import { Refusal } from '../../../sys/errors.js';
import { closeHandoff } from '../decisions.js';
import { findHandoff, isOpen, readLane } from '../lane.js';
import { checkoutOf } from '../origin.js';
import { receivingParty } from '../receiver.js';
import { withHeartbeat } from './heartbeat.js';
import { type HandoffSummary, handoffId, printDecided, summaryOf } from './views.js';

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

export const command: Command = commandFor(handoffDone, {
  args: ['id', 'note'],
  examples: ['intray handoff done 3f2a9c1 "Reran; the mean moved from 4.1 to 4.3, and Table 2 is updated"'],
  print: printDecided,
});
