import * as v from 'valibot';
import type { Attention } from '../../../engine/attention.js';
import { gatherFacts } from '../../../engine/facts.js';
import { roleScope } from '../../../engine/pauses.js';
import { isSharedId, locateRef } from '../../../engine/refs.js';
import type { Workplace } from '../../../engine/workplace.js';
import { operation, people } from '../../../ops/base/operation.js';
import { startOf, whyNotRunning } from '../../../ops/base/views.js';
import { type RoleStatus, status } from '../../../ops/status.js';
import { finishedRequests } from '../../../org/requests.js';
import { problemFinder } from '../../../org/triage.js';
import { type Entry, type GoodEntry, isGood, readEntry } from '../../../queue/entry.js';
import { LIVE_STATES, type LiveState } from '../../../queue/layout.js';
import { locator } from '../../../queue/locate.js';
import { runLogsOf } from '../../../queue/run-logs.js';
import { readRange, stat } from '../../../sys/read.js';
import { oneLine, printable } from '../../../sys/text.js';
import { type Card, cardOf } from './card.js';
import { type Listed, listingOf } from './listing.js';

const MOST_LISTED = 100;
const TAIL_BYTES = 2048;
/** An id in a list of what a task waits for. A title says more. */
const AWAITED_ID = /(?<=for |, )\d{4}-[\w-]+(?=, | to finish)/g;

/** `since` and `last_output` are set in doing/. `reason` says why it is not running. `report` accepts one that `can_be_filed`. */
export type LiveCard = Card & { reason?: string; since?: string; last_output?: string; can_be_filed?: boolean };
/** `ends_request`: it is the request's budget that is used up, so rejecting ends all of the request. */
export type Need = Attention & { about?: Card; role?: string; ends_request?: boolean };

/** Lists are cut short; `counts` and `needs_count` are whole. */
export type Overview = {
  office: string;
  needs: Need[];
  needs_count: number;
  roles: (Omit<RoleStatus, 'running'> & { running: number })[];
  counts: Record<LiveState, number>;
  tasks: Record<LiveState, LiveCard[]>;
};

export const overview = operation({
  name: 'overview',
  summary: 'Show what needs a person, the roles, and the first tasks of each state with why they wait',
  input: v.strictObject({}),
  allowed: people,
  async run(context): Promise<Overview> {
    const { workplace } = context;
    const { office, attention, roles, counts } = await status.run(context, {});
    const { queue } = workplace;
    const listings = LIVE_STATES.map((state) => [state, listingOf(queue, state)] as const);
    const read = (listed: Listed[]): Entry[] => listed.flatMap(({ location }) => readEntry(queue, location) ?? []);
    const lists = new Map(listings.map(([state, listed]) => [state, read(listed.slice(0, MOST_LISTED))]));
    const byRef = new Map(listings.flatMap(([, listed]) => listed.map((one) => [one.gist?.ref, one] as const)));
    const [problemIn, locate] = [problemFinder(workplace), locator(queue)];
    const find = (ref: string): Entry | undefined => {
      const listed = byRef.get(ref);
      return listed ? read([listed])[0] : locateRef(locate, ref).found;
    };
    const titled = (id: string): string => {
      const title = byRef.get(id)?.gist?.title ?? (isSharedId(locate, id) ? undefined : find(id)?.task?.title);
      return title ? `"${title}"` : id;
    };
    const requests = new Set<Entry>(
      finishedRequests(workplace, lists.get('done')?.filter(isGood)).map(({ entry }) => entry),
    );
    const liveCard = (entry: Entry): LiveCard => {
      const { reason, ...progress } = progressOf(workplace, entry);
      const can_be_filed = requests.has(entry) || undefined;
      return { ...cardOf(entry, problemIn), ...progress, can_be_filed, reason: reason?.replaceAll(AWAITED_ID, titled) };
    };
    const needOf = (item: Attention): Need => {
      const entry = item.task === undefined || item.kind.startsWith('handoff') ? undefined : find(item.task);
      const overdraft = item.kind === 'budget' && entry?.task && gatherFacts(workplace, entry.task).overdraft;
      const ends_request = overdraft ? overdraft.request !== undefined : undefined;
      return { ...item, tellAt: undefined, about: entry && cardOf(entry), role: roleIn(item, roles), ends_request };
    };
    return {
      office,
      needs: attention.slice(0, MOST_LISTED).map(needOf),
      needs_count: attention.length,
      roles: roles.map((role) => ({ ...role, running: role.running.length })),
      counts,
      tasks: Object.fromEntries(
        [...lists].map(([state, entries]) => [state, entries.map(liveCard)]),
      ) as Overview['tasks'],
    };
  },
});

function progressOf(workplace: Workplace, entry: Entry): Partial<LiveCard> {
  if (!isGood(entry)) return {};
  const [reason] = whyNotRunning(workplace, entry);
  if (entry.state !== 'doing') return { reason };
  return { reason, since: new Date(startOf(entry)).toISOString(), last_output: lastOutputOf(workplace, entry) };
}

/** An earlier attempt's log does not speak for this run. */
function lastOutputOf({ layout }: Workplace, { task, claim }: GoodEntry): string | undefined {
  const log = claim && runLogsOf(layout, task).findLast((file) => file.endsWith(`-${claim.take}.log`));
  const stats = log && stat(log);
  if (!stats) return undefined;
  const tail = readRange(log, Math.max(0, stats.size - TAIL_BYTES), TAIL_BYTES).toString();
  const line = tail.split(/[\r\n]/).findLast((candidate) => printable(candidate).trim());
  return line && oneLine(printable(line));
}

/** The role to kick or resume, which the item's key names. */
function roleIn({ kind, key }: Attention, roles: RoleStatus[]): string | undefined {
  const isNamed = (name: string): boolean => key.startsWith(`${kind}.${kind === 'pause' ? roleScope(name) : name}.`);
  return roles.map(({ name }) => name).findLast(isNamed);
}
