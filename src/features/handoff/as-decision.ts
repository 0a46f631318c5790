// Handoffs as the ordinary `approve` and `reject`, Slack and the board see them.
import type { Decisions } from '../../ops/base/feature.js';
import type { Steered } from '../../ops/base/steering.js';
import type { Handoff } from './assess.js';
import { approveHandoff, rejectHandoff, waiveHandoff } from './decisions.js';
import { detailOf } from './operations/look.js';
import { isAddress } from './paths.js';

export const decisions: Decisions = {
  owns: ({ layout }, typed) => isAddress(layout.root, typed),
  approve: async (workplace, address, hash, by) => asSteered(await approveHandoff(workplace, address, { hash }, by)),
  reject: async (workplace, address, reason, by) => asSteered(await rejectHandoff(workplace, address, reason, by)),
  waive: waiveHandoff,
  show(workplace, address) {
    const handoff = detailOf(workplace, address);
    const { id, hash, title, from, to, evidence, diff, remedy } = handoff;
    return {
      address: id,
      hash,
      state: handoff.state === 'awaiting_approval' ? 'open' : handoff.stuck ? 'stuck' : 'other',
      title,
      standing: `${from} → ${to} · ${handoff.reason}`,
      headline: `The handoff "${title}" (${from} → ${to}) needs approval.`,
      request: handoff.body.trim(),
      evidence,
      hasCommands: handoff.apply.length + handoff.verify.length > 0,
      diff,
      remedy,
      canBeWaived: handoff.check === 'failed',
    };
  },
};

/** For the ordinary `approve` and `reject`, whose callers expect a task. */
function asSteered({ address, to, id, request, receipt, state, reason, file }: Handoff): Steered {
  const status: Pick<Steered, 'state' | 'outcome' | 'outcome_reason'> =
    state === 'rejected'
      ? { state: 'done', outcome: state, outcome_reason: reason }
      : { state: receipt?.task ? 'inbox' : 'doing' };
  const title = request?.title ?? id;
  return {
    id: address,
    assignee: receipt?.role ?? to,
    repo: to,
    title,
    priority: 'normal',
    attempts: 0,
    file,
    ...status,
  };
}
