// Handoffs as callers see them.
import type * as v from 'valibot';
import type { Handoff, State } from '../../handoff/assess.js';
import type { Disposition, Receipt } from '../../handoff/receipt.js';
import type { Request } from '../../handoff/request.js';
import { words } from '../operation.js';
import type { Steered } from '../steering.js';

export type HandoffSummary = Partial<Pick<Request, 'from' | 'trigger' | 'class' | 'created'>> & {
  /** The address, `<to>/<chain_id>`. */
  id: string;
  chain_id: string;
  to: string;
  title: string;
  /** Where it stands now. */
  state: State;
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

/** For the ordinary `approve` and `reject`, whose callers expect a task. */
export function asSteered({ address, to, id, request, receipt, state, reason, file }: Handoff): Steered {
  const place: Pick<Steered, 'state' | 'outcome' | 'outcome_reason'> =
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
    ...place,
  };
}
