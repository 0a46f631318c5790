// Where every request stands, from the files alone. It is pure, and the only code that chooses a disposition
// other than by a person's word, a preflight's result or a task's outcome.
import { componentsOf } from '../../sys/cycles.js';
import type { Item } from './ledger.js';
import { isEdited, type Links, linksOf } from './links.js';
import { type Disposition, isFinal, reasonFrom } from './receipt.js';
import type { Parties } from './repos.js';

/** `ready`: due a preflight, because it is mechanical or because its task has succeeded. */
export type State = Disposition | 'ready';

/** There is a `remedy` when only a person can move it on. */
export type Standing = { state: State; reason: string; remedy?: string };
export type Handoff = Item & Standing & { depends_on: string[]; superseded_by: string[] };

/** What a request means to those that depend on it, following supersession. */
type Bearing = { open?: string; refused?: string /** Superseded, by nothing that can be found. */; lost?: string };

const MOST_NAMED = 5;

/** By address, each after those that it waits for. */
export function assess(items: Item[], parties: Parties): Map<string, Handoff> {
  const links = linksOf(items, parties);
  const linksFor = (item: Item): Links => links.get(item) as Links;
  const next = (item: Item): Item[] => {
    const { successors, dependencies } = linksFor(item);
    if (successors.length > 0) return successors;
    return isFinal(item.receipt?.disposition) || item.receipt?.approved_at ? [] : dependencies;
  };
  const handoffs = new Map<string, Handoff>();
  const bearings = new Map<Item, Bearing>();
  const bearingOfAll = (others: Item[]): Bearing => {
    const all = others.map((other) => bearings.get(other) ?? { open: other.address });
    const first = (key: keyof Bearing): string | undefined => all.find((bearing) => bearing[key])?.[key];
    return { open: first('open'), refused: first('refused'), lost: first('lost') };
  };
  for (const component of componentsOf(items, next)) {
    const members = new Set(component);
    const isLoop = component.length > 1 || component.some((item) => next(item).includes(item));
    const loop = isLoop ? cycle(component) : undefined;
    // Requests that only supersede one another leave none to do the work.
    const isClosedLoop = isLoop && component.every((item) => linksFor(item).successors.length > 0);
    for (const item of component) {
      const own = linksFor(item);
      const successors = own.successors.filter((other) => !isClosedLoop || !members.has(other));
      const standing = standingOf(item, { successors, fault: own.fault ?? loop }, bearingOfAll(own.dependencies));
      bearings.set(item, successors.length > 0 ? bearingOfAll(successors) : bearingOf(item, standing));
      const [depends_on, superseded_by] = [addresses(own.dependencies), addresses(successors)];
      handoffs.set(item.address, handoffFrom(item, standing, depends_on, superseded_by));
    }
  }
  return handoffs;
}

/** Field by field, since spreading would take most of the time in a large graph. */
function handoffFrom(item: Item, standing: Standing, depends_on: string[], superseded_by: string[]): Handoff {
  const { to, id, address, file, receiptFile, stats, hash, request, receipt, bad } = item;
  const { state, remedy } = standing;
  const reason = standing.reason === receipt?.reason ? standing.reason : reasonFrom(standing.reason);
  return {
    to,
    id,
    address,
    file,
    receiptFile,
    stats,
    hash,
    request,
    receipt,
    bad,
    state,
    reason,
    remedy,
    depends_on,
    superseded_by,
  };
}

function standingOf(
  item: Item,
  { successors, fault }: Omit<Links, 'dependencies'>,
  { open, refused, lost }: Bearing,
): Standing {
  const { request, receipt, bad, address } = item;
  if (receipt && isFinal(receipt.disposition)) {
    const closed = { state: receipt.disposition, reason: receipt.reason ?? '' };
    // What was done stays done, but whoever edited it expects something to happen.
    return isEdited(item) && successors.length === 0 ? { ...closed, ...fault } : closed;
  }
  if (successors.length > 0 && bad?.file !== item.receiptFile) {
    return { state: 'superseded', reason: `Superseded by ${some(addresses(successors))}.` };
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
  const asking = (reason: string): Standing => ({
    state: 'awaiting_approval',
    reason,
    remedy: `read it, then approve or reject it: intray handoff show ${address}`,
  });
  if (policy === 'ask') return asking(`It depends on ${refused}.`);
  if (receipt?.promoted_to) return asking(`Promoted to substantive. ${receipt.promotion ?? ''}`.trim());
  if (request.class === 'substantive') return asking('It is substantive.');
  return {
    state: 'ready',
    reason: receipt?.preflights_begun ? 'Its preflight has begun.' : 'It is due its preflight.',
  };
}

function bearingOf({ address }: Item, { state }: Standing): Bearing {
  if (state === 'done') return {};
  if (state === 'superseded') return { lost: address };
  return isFinal(state) ? { refused: `${address}, which was ${state}` } : { open: address };
}

function cycle(members: Item[]): Links['fault'] {
  return {
    reason: `It is in a cycle: ${some(addresses(members).sort())}.`,
    remedy: 'reject one of them, or send a request that supersedes it',
  };
}

function addresses(items: Item[]): string[] {
  return items.map(({ address }) => address);
}

function some(names: string[]): string {
  return (
    names.slice(0, MOST_NAMED).join(', ') + (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '')
  );
}
