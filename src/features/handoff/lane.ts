// The whole lane as it stands, and one handoff in it.
import type { Workplace } from '../../engine/workplace.js';
import { Refusal, UsageError } from '../../sys/errors.js';
import { digest } from '../../sys/random.js';
import { referenceFrom } from './address.js';
import { assess, type Handoff } from './assess.js';
import { readLedger } from './ledger.js';
import { isEdited } from './links.js';
import { isFinal } from './receipt.js';
import { type Parties, partiesOf } from './repos.js';

export type Lane = { parties: Parties; handoffs: Map<string, Handoff> };

export function readLane(workplace: Workplace): Lane {
  const parties = partiesOf(workplace.office);
  return { parties, handoffs: assess(readLedger(workplace), parties) };
}

/** Rereads only the files of `to`. */
export function rereadLane(workplace: Workplace, { parties, handoffs }: Lane, to: string): Lane {
  const others = [...handoffs.values()].filter((handoff) => handoff.to !== to);
  return { parties, handoffs: assess([...readLedger(workplace, [to]), ...others], parties) };
}

export function handoffsTo({ handoffs }: Lane, to: string): Handoff[] {
  return [...handoffs.values()].filter((handoff) => handoff.to === to);
}

export const isOpen = ({ state }: Handoff): boolean => !isFinal(state);

/** Approved work came to nothing, and a person may approve it again. */
export function isStuck(handoff: Handoff): boolean {
  const { state, receipt, bad } = handoff;
  const hasFailed = receipt?.task_problem !== undefined || receipt?.check === 'failed';
  return state === 'blocked' && hasFailed && !isEdited(handoff) && !bad;
}

/** Takes an address, an id, or any unambiguous part of either. */
export function findHandoff({ handoffs }: Lane, typed: string): Handoff {
  const reference = referenceFrom(typed);
  const exact = handoffs.get(reference);
  if (exact) return exact;
  const partial = [...handoffs.values()].filter(({ address }) => address.includes(reference));
  const named = partial.filter(({ id }) => id === reference);
  const [first, ...others] = named.length > 0 ? named : partial;
  if (!first) throw new Refusal(`No handoff matches "${typed}". See: intray handoff ls --all`);
  if (others.length === 0) return first;
  const listed = [first, ...others].slice(0, 10).map(({ address, state }) => `\n  ${address} (${state})`);
  throw new UsageError(`"${typed}" matches ${others.length + 1} handoffs. Give one address:${listed.join('')}`);
}

/** An approval or a waiver covers the request and the evidence that the person saw. */
export function approvalHashOf({ hash, receipt }: Handoff): string {
  const failure = receipt?.check_problem ? [receipt.check_problem] : [];
  return digest(JSON.stringify([hash, receipt?.promotion, receipt?.evidence, receipt?.diff, ...failure]));
}
