import * as v from 'valibot';
import type { Workplace } from '../../../engine/workplace.js';
import { type Command, commandFor } from '../../../ops/base/command.js';
import { anyone, operation } from '../../../ops/base/operation.js';
import { fenced } from '../../../task/format/markdown.js';
import { approvalHashOf, findHandoff, isStuck, readLane } from '../lane.js';
import { type HandoffSummary, handoffId, handoffStateCell, summaryOf } from './views.js';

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
  run: async ({ workplace }, { id }) => detailOf(workplace, id),
});

export function detailOf(workplace: Workplace, id: string): HandoffDetail {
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
}

export const command: Command = commandFor(handoffShow, {
  args: ['id'],
  examples: ['intray handoff show analysis/library-3f2a9c1-skip-missing-values', 'intray handoff show 3f2a9c1 --json'],
  print(handoff, page) {
    const { id, title, from, trigger, depends_on, task, remedy, body, evidence, diff, hash } = handoff;
    page.table([[id, handoffStateCell(handoff), [title, 'bold']]]).line(handoff.file, 'dim');
    const facts = {
      from: from && [from, trigger?.kind, trigger?.ref].filter(Boolean).join(' '),
      class: handoff.promoted ? 'mechanical, promoted to substantive' : handoff.class,
      'depends on': depends_on.join(', '),
      task,
      receipt: handoff.receipt_file ?? 'none: not yet looked at',
      hash,
    };
    page.table(Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : [])));
    page.line().line(body).line().line('Where it stands', 'bold').line(evidence);
    if (diff) page.line();
    for (const line of diff?.trimEnd().split('\n') ?? []) {
      page.line(line, line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : undefined);
    }
    const next = handoff.state === 'awaiting_approval' ? `intray approve ${id}, or intray reject ${id}` : remedy;
    if (next) page.line().line(`→ ${next}`, 'yellow');
  },
});
