// How handoffs look on a terminal.
import type { HandoffSummary } from '../ops/handoff/views.js';
import { oneLine } from '../sys/text.js';
import { type Cell, type Page, type Style, say } from './output.js';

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

export function printDecided({ id, state, reason, task }: HandoffSummary, page: Page): void {
  page.line(`${id}: ${state}. ${reason}${task && state === 'in_progress' ? ` (${task})` : ''}`);
}
