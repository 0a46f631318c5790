// Turns the ids that requests name into the requests themselves.
import { addressOf } from './address.js';
import type { Item } from './ledger.js';
import { isFinal } from './receipt.js';
import type { Parties } from './repos.js';

export type Links = {
  dependencies: Item[];
  /** The requests that supersede it. */
  successors: Item[];
  /** What keeps the request itself from being acted on. */
  fault?: { reason: string; remedy: string };
};

/** Finds an address, or a bare id: the same receiver's request if it has one, or else every other receiver's. */
export type Resolver = (reference: string, to: string, self?: Item) => Item[];

export function resolverFor(items: Item[]): Resolver {
  const byReference = new Map<string, Item[]>();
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

export function isEdited({ receipt, request, hash }: Item): boolean {
  return request !== undefined && receipt?.request_hash !== undefined && receipt.request_hash !== hash;
}

export function linksOf(items: Item[], parties: Parties): Map<Item, Links> {
  const resolve = resolverFor(items);
  const links = new Map<Item, Links>(items.map((item) => [item, { dependencies: [], successors: [] }]));
  for (const [item, own] of links) {
    const { request, to } = item;
    own.fault = request && ownFault(item, request.from, parties);
    // One that has ended goes on standing in for what it superseded.
    if (!request || (own.fault && !isFinal(item.receipt?.disposition))) continue;
    const correction = `intray handoff send TITLE --from ${request.from} --to ${to} --supersedes ${item.id}`;
    const replaced = new Set<Item>();
    for (const reference of request.supersedes) {
      const [old] = resolve(reference.includes('/') ? reference : addressOf({ to, id: reference }), to);
      if (old?.to === to && (old.request?.from ?? request.from) === request.from) replaced.add(old);
      else {
        const reason = `It supersedes ${reference}, which is not a request from ${request.from} to ${to}.`;
        own.fault ??= { reason, remedy: `pull the clone that has it, or correct this one: ${correction}` };
      }
    }
    // What an edit added must end nothing that is still open.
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

function ownFault(item: Item, from: string, parties: Parties): Links['fault'] {
  if (isEdited(item)) {
    const remedy = `restore ${item.file}, and send the correction with --supersedes ${item.id}`;
    return { reason: 'The request was edited after it had been seen.', remedy };
  }
  if (parties.size === 0) return { reason: 'repos.yaml cannot be read, or lists nothing.', remedy: 'intray check' };
  const receiver = parties.get(item.to);
  if (receiver?.depends_on.includes(from)) return undefined;
  if (receiver?.problem) return { reason: `repos.yaml: ${receiver.problem}`, remedy: 'correct repos.yaml' };
  return {
    reason: receiver ? `repos.yaml does not say that ${item.to} depends on ${from}.` : `repos.yaml has no ${item.to}.`,
    remedy: `declare it in repos.yaml, or intray handoff reject ${item.address}`,
  };
}
