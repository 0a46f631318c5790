// Handoffs as callers see them.
import type * as v from 'valibot';
import { words } from '../../../ops/base/operation.js';
import { type Cell, type Page, type Style, say } from '../../../sys/terminal.js';
import { oneLine } from '../../../sys/text.js';
import type { Handoff, HandoffState } from '../assess.js';
import type { Disposition, Receipt } from '../receipt.js';
import type { HandoffRequest } from '../request.js';

export type HandoffSummary = Partial<Pick<HandoffRequest, 'from' | 'trigger' | 'class' | 'created'>> & {
  /** The address, `<to>/<chain_id>`. */
  id: string;
  chain_id: string;
  to: string;
  title: string;
  /** Where it stands now. */
  state: HandoffState;
  /** What its receipt says; null if the receiver has not looked at it. */
  disposition: Disposition | null;
  promoted: boolean;
  /** Whether the change has been shown to be taken up. */
  check?: Receipt['check'];
  reason: string;
  /** Set when only a person can move it on. */
  remedy?: string;
  depends_on: string[];
  superseded_by: string[];
  /** The id of the task that it became. */
  task?: string;
  file: string;
};

export const handoffId: v.GenericSchema<string> = words('its address, <to>/<chain_id>, or any unambiguous part of it');

export function summaryOf(handoff: Handoff): HandoffSummary {
  const { address, id, to, request, receipt, state, reason, remedy, depends_on, superseded_by, file } = handoff;
  return {
    id: address,
    chain_id: id,
    from: request?.from,
    to,
    title: request?.title ?? id,
    state,
    disposition: receipt?.disposition ?? null,
    class: request?.class,
    promoted: receipt?.promoted_to !== undefined,
    check: receipt?.check,
    reason,
    remedy,
    trigger: request?.trigger,
    created: request?.created,
    depends_on,
    superseded_by,
    task: receipt?.task,
    file,
  };
}

// How handoffs look on a terminal.

const STYLE_OF: Partial<Record<HandoffSummary['state'], Style>> = {
  done: 'green',
  rejected: 'red',
  awaiting_approval: 'yellow',
  blocked: 'yellow',
  abandoned: 'dim',
  superseded: 'dim',
};

export function handoffStateCell({ state, check }: HandoffSummary): Cell {
  return [check === 'waived' ? `${state} (waived)` : state, STYLE_OF[state]];
}

export function printHandoffs(handoffs: HandoffSummary[], page: Page): void {
  if (handoffs.length === 0) say('No handoffs.');
  page.table(
    handoffs.map((handoff): Cell[] => {
      const remark = handoff.disposition ? handoff.reason : `not yet looked at: ${handoff.reason}`;
      return [handoff.id, handoffStateCell(handoff), `${oneLine(handoff.title, 60)} (${oneLine(remark)})`];
    }),
  );
}
