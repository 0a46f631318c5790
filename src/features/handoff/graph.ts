// Every repository and every handoff as they stand now, and finding one handoff among them.
import type { Workplace } from '../../engine/workplace.js';
import { Refusal, UsageError } from '../../sys/errors.js';
import { digest } from '../../sys/random.js';
import { assess, type Handoff, isEdited } from './assess.js';
import { referenceFrom } from './paths.js';
import { isFinal } from './receipt.js';
import { type HandoffRepos, handoffReposOf } from './repos.js';
import { readStored } from './stored.js';

/** `handoffs` is by address, each after those that it waits for. */
export type HandoffGraph = { repos: HandoffRepos; handoffs: Map<string, Handoff> };

export function readGraph(workplace: Workplace): HandoffGraph {
  const repos = handoffReposOf(workplace.office);
  return { repos, handoffs: assess(readStored(workplace), repos) };
}

export function handoffsTo({ handoffs }: HandoffGraph, to: string): Handoff[] {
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
export function findHandoff({ handoffs }: HandoffGraph, typed: string): Handoff {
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
