import * as v from 'valibot';
import { approvalHashOf, findHandoff, isStuck, readLane } from '../../handoff/lane.js';
import { fenced } from '../../handoff/receipt.js';
import { anyone, operation } from '../operation.js';
import { type HandoffSummary, handoffId, summaryOf } from './views.js';

export type HandoffDetail = HandoffSummary & {
  body: string;
  /** For `approve` and `waive`. */
  hash: string;
  /** It is blocked, and may be approved afresh. */
  stuck: boolean;
  apply: string[];
  verify: string[];
  /** All that bears on a decision besides the body and the diff: why it stands so, and the commands that it names. */
  evidence: string;
  diff?: string;
  receipt_file?: string;
};

export const handoffShow = operation({
  name: 'handoff_show',
  summary: 'Show a handoff: the request, where it stands and why, and what its preflight found',
  input: v.strictObject({ id: handoffId }),
  allowed: anyone,
  async run({ workplace }, { id }): Promise<HandoffDetail> {
    const handoff = findHandoff(readLane(workplace), id);
    const { request, receipt, reason, receiptFile } = handoff;
    const { body = '', apply = [], verify = [] } = request ?? {};
    const named = Object.entries({ apply, verify })
      .filter(([, commands]) => commands.length > 0)
      .map(([key, commands]) => `The request's ${key}:\n\n${fenced(commands.join('\n'), 'sh')}`);
    const promotion = receipt?.promotion && !reason.includes(receipt.promotion) && `Promoted: ${receipt.promotion}`;
    const waiver = receipt?.waived_by && `Waived by ${receipt.waived_by}: ${receipt.check_problem}`;
    const evidence = [reason, waiver, promotion, ...named, receipt?.evidence].filter(Boolean).join('\n\n');
    const receipt_file = receipt && receiptFile;
    return {
      ...summaryOf(handoff),
      body,
      hash: approvalHashOf(handoff),
      stuck: isStuck(handoff),
      apply,
      verify,
      evidence,
      diff: receipt?.diff,
      receipt_file,
    };
  },
});
