// Handoffs as `approve`, `reject`, Slack and the board see them.
import type { Decisions } from '../../ops/base/feature.js';
import { isAddress } from './address.js';
import { approveHandoff, rejectHandoff, waiveHandoff } from './decisions.js';
import { detailOf } from './operations/show.js';
import { asSteered } from './operations/views.js';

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
