// Works out each handoff's state from the requests and receipts alone. It is pure. Only a person's decision, a
// preflight's result or a task's outcome sets a receipt's disposition anywhere else.
import { componentsOf } from '../../sys/cycles.js';
import { addressOf } from './paths.js';
import { type Disposition, isFinal, reasonFrom } from './receipt.js';
import type { HandoffRepos } from './repos.js';
import type { StoredHandoff } from './stored.js';

/** `ready`: due a preflight, because it is mechanical or because its task has succeeded. */
export type HandoffState = Disposition | 'ready';

/** There is a `remedy` when only a person can move it on. */
type HandoffStatus = { state: HandoffState; reason: string; remedy?: string };
export type Handoff = StoredHandoff & HandoffStatus & { depends_on: string[]; superseded_by: string[] };

/** What a dependency, or whatever superseded it, means for those that wait for it. Empty once it is done. */
type DependencyOutcome = {
  open?: string;
  refused?: string;
  /** Superseded, by nothing that can be found. */
  lost?: string;
};

const MOST_NAMED = 5;

/** By address, each after those that it waits for. */
export function assess(items: StoredHandoff[], repos: HandoffRepos): Map<string, Handoff> {
  const links = linksOf(items, repos);
  const linksFor = (item: StoredHandoff): Links => links.get(item) as Links;
  const next = (item: StoredHandoff): StoredHandoff[] => {
    const { successors, dependencies } = linksFor(item);
    if (successors.length > 0) return successors;
    return isFinal(item.receipt?.disposition) || item.receipt?.approved_at ? [] : dependencies;
  };
  const handoffs = new Map<string, Handoff>();
  const outcomes = new Map<StoredHandoff, DependencyOutcome>();
  const outcomeOfAll = (others: StoredHandoff[]): DependencyOutcome => {
    const all = others.map((other) => outcomes.get(other) ?? { open: other.address });
    const first = (key: keyof DependencyOutcome): string | undefined => all.find((outcome) => outcome[key])?.[key];
    return { open: first('open'), refused: first('refused'), lost: first('lost') };
  };
  for (const component of componentsOf(items, next)) {
    const members = new Set(component);
    const isLoop = component.length > 1 || component.some((item) => next(item).includes(item));
    const loop = isLoop ? cycleFault(component) : undefined;
    // Requests that only supersede one another leave none to do the work.
    const isClosedLoop = isLoop && component.every((item) => linksFor(item).successors.length > 0);
    for (const item of component) {
      const own = linksFor(item);
      const successors = own.successors.filter((other) => !isClosedLoop || !members.has(other));
      const status = statusOf(item, { successors, fault: own.fault ?? loop }, outcomeOfAll(own.dependencies));
      outcomes.set(item, successors.length > 0 ? outcomeOfAll(successors) : outcomeOf(item, status));
      const reason = status.reason === item.receipt?.reason ? status.reason : reasonFrom(status.reason);
      const related = { depends_on: addresses(own.dependencies), superseded_by: addresses(successors) };
      handoffs.set(item.address, { ...item, ...status, reason, ...related });
    }
  }
  return handoffs;
}

function statusOf(
  item: StoredHandoff,
  { successors, fault }: Omit<Links, 'dependencies'>,
  { open, refused, lost }: DependencyOutcome,
): HandoffStatus {
  const { request, receipt, bad, address } = item;
  if (receipt && isFinal(receipt.disposition)) {
    const closed = { state: receipt.disposition, reason: receipt.reason ?? '' };
    // What was done stays done, but whoever edited it expects something to happen.
    return isEdited(item) && successors.length === 0 ? { ...closed, ...fault } : closed;
  }
  if (successors.length > 0 && bad?.file !== item.receiptFile) {
    return { state: 'superseded', reason: `Superseded by ${listed(addresses(successors))}.` };
  }
  if (bad || !request) return { state: 'blocked', reason: bad?.problem ?? '', remedy: `correct ${bad?.file}` };
  if (fault && (isEdited(item) || !receipt?.approved_at)) return { state: 'blocked', ...fault };
  if (receipt?.check === 'due') return { state: 'ready', reason: 'Its task succeeded, and the work is being checked.' };
  if (receipt?.check === 'failed') {
    const remedy =
      `take the change up and commit, then there: intray handoff done ${address}; ` +
      `or try afresh: intray handoff approve ${address}; or close it as it is: intray handoff waive ${address} REASON`;
    return { state: 'blocked', reason: `The change is not shown to be taken up. ${receipt.check_problem}`, remedy };
  }
  if (receipt?.task_problem) {
    const remedy = `intray handoff approve ${address} to try afresh, or close it with handoff done or handoff reject`;
    return { state: 'blocked', reason: receipt.task_problem, remedy };
  }
  if (receipt?.approved_at) {
    const how = receipt.role ? `a task for ${receipt.role}` : `to be closed with: intray handoff done ${address}`;
    return { state: 'in_progress', reason: `Approved; ${how}` };
  }
  const policy = refused && request.on_dependency_rejected;
  if (policy === 'abandon') return { state: 'abandoned', reason: `It depends on ${refused}.` };
  if (lost) {
    const reason = `It depends on ${lost}, which was superseded by a request that is missing or blocked.`;
    return { state: 'blocked', reason, remedy: `restore that request, or intray handoff reject ${address}` };
  }
  if (open) return { state: 'blocked', reason: `Waiting for ${open}.` };
  const asking = (reason: string): HandoffStatus => ({
    state: 'awaiting_approval',
    reason,
    remedy: `read it, then approve or reject it: intray handoff show ${address}`,
  });
  if (policy === 'ask') return asking(`It depends on ${refused}.`);
  if (receipt?.promoted_to) return asking(`Promoted to substantive. ${receipt.promotion ?? ''}`.trim());
  if (request.class === 'substantive') return asking('It is substantive.');
  const reason = receipt?.preflights_begun ? 'Its preflight has begun.' : 'It is due its preflight.';
  return { state: 'ready', reason };
}

function outcomeOf({ address }: StoredHandoff, { state }: HandoffStatus): DependencyOutcome {
  if (state === 'done') return {};
  if (state === 'superseded') return { lost: address };
  return isFinal(state) ? { refused: `${address}, which was ${state}` } : { open: address };
}

function cycleFault(members: StoredHandoff[]): Links['fault'] {
  return {
    reason: `It is in a cycle: ${listed(addresses(members).sort())}.`,
    remedy: 'reject one of them, or send a request that supersedes it',
  };
}

function addresses(items: StoredHandoff[]): string[] {
  return items.map(({ address }) => address);
}

function listed(names: string[]): string {
  const rest = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

// The edges of the graph: the ids that requests name, turned into the requests themselves.

type Links = {
  dependencies: StoredHandoff[];
  /** The requests that supersede it. */
  successors: StoredHandoff[];
  /** What keeps the request itself from being acted on. */
  fault?: { reason: string; remedy: string };
};

/** Finds an address, or a bare id: the same receiver's request if it has one, or else every other receiver's. */
type Resolver = (reference: string, to: string, self?: StoredHandoff) => StoredHandoff[];

export function resolverFor(items: StoredHandoff[]): Resolver {
  const byReference = new Map<string, StoredHandoff[]>();
  for (const item of items) {
    for (const name of [item.address, item.id].map(folded))
      byReference.set(name, [...(byReference.get(name) ?? []), item]);
  }
  return (reference, to, self) => {
    const all = byReference.get(folded(reference)) ?? [];
    const others = all.filter((item) => item !== self);
    const own = others.filter((item) => item.to === to);
    return [own, others].find((found) => found.length > 0) ?? all;
  };
}

/** A request's lists are read with full-width letters and brackets made plain, and a file's name is not. */
const folded = (name: string): string => name.normalize('NFKC');

export function isEdited({ receipt, request, hash }: StoredHandoff): boolean {
  return request !== undefined && receipt?.request_hash !== undefined && receipt.request_hash !== hash;
}

function linksOf(items: StoredHandoff[], repos: HandoffRepos): Map<StoredHandoff, Links> {
  const resolve = resolverFor(items);
  const links = new Map<StoredHandoff, Links>(items.map((item) => [item, { dependencies: [], successors: [] }]));
  for (const [item, own] of links) {
    const { request, to } = item;
    own.fault = request && ownFault(item, request.from, repos);
    // A faulty request has no edges, unless it has ended: then it still replaces what it superseded.
    if (!request || (own.fault && !isFinal(item.receipt?.disposition))) continue;
    const correction = `intray handoff send TITLE --from ${request.from} --to ${to} --supersedes ${item.id}`;
    const replaced = new Set<StoredHandoff>();
    for (const reference of request.supersedes) {
      const [old] = resolve(reference.includes('/') ? reference : addressOf({ to, id: reference }), to);
      if (old?.to === to && (old.request?.from ?? request.from) === request.from) replaced.add(old);
      else {
        const reason = `It supersedes ${reference}, which is not a request from ${request.from} to ${to}.`;
        own.fault ??= { reason, remedy: `pull the clone that has it, or correct this one: ${correction}` };
      }
    }
    // An edit may have added this `supersedes`, so an edited request must end nothing that is still open.
    for (const old of replaced) {
      if (!isEdited(item) || isFinal(old.receipt?.disposition)) links.get(old)?.successors.push(item);
    }
    for (const reference of request.depends_on_items) {
      const found = resolve(reference, to, item);
      own.dependencies.push(...found.filter((other) => !replaced.has(other)));
      if (found.length > 0) continue;
      const remedy = `send or pull ${reference}, or correct this one: ${correction}`;
      own.fault ??= { reason: `It depends on ${reference}, which is unknown.`, remedy };
    }
  }
  return links;
}

function ownFault(item: StoredHandoff, from: string, repos: HandoffRepos): Links['fault'] {
  if (isEdited(item)) {
    const remedy = `restore ${item.file}, and send the correction with --supersedes ${item.id}`;
    return { reason: 'The request was edited after it had been seen.', remedy };
  }
  if (repos.size === 0) return { reason: 'repos.yaml cannot be read, or lists nothing.', remedy: 'intray check' };
  const receiver = repos.get(item.to);
  if (receiver?.depends_on.includes(from)) return undefined;
  if (receiver?.problem) return { reason: `repos.yaml: ${receiver.problem}`, remedy: 'correct repos.yaml' };
  return {
    reason: receiver ? `repos.yaml does not say that ${item.to} depends on ${from}.` : `repos.yaml has no ${item.to}.`,
    remedy: `declare it in repos.yaml, or intray handoff reject ${item.address}`,
  };
}
