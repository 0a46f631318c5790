import * as v from 'valibot';
import { isSharedId, locateRef } from '../../../engine/find.js';
import type { Workplace } from '../../../engine/workplace.js';
import { operation, people } from '../../../ops/base/operation.js';
import { sentenceOf, whyNotRunning } from '../../../ops/base/reasons.js';
import { startOf } from '../../../ops/base/views.js';
import { type RoleStatus, stateOfOffice } from '../../../ops/status.js';
import { finishedRequests } from '../../../org/requests.js';
import { problemFinder } from '../../../org/triage.js';
import { type Entry, type GoodEntry, isGood, readEntry } from '../../../queue/entry.js';
import { LIVE_STATES, type LiveState } from '../../../queue/layout.js';
import { locator } from '../../../queue/locate.js';
import { runLogsOf } from '../../../queue/run-logs.js';
import { readRange, stat } from '../../../sys/read.js';
import { oneLine, printable } from '../../../sys/text.js';
import { inEnglish, type Problem, type ProblemJson, toJson } from '../../../task/problem.js';
import { formatRef, type TaskRef } from '../../../task/ref.js';
import { awaitingAnswer, awaitingApproval, overBudget } from '../../../task/waits/person.js';
import { awaitingTasks } from '../../../task/waits/tasks.js';
import { type ChangeCard, changeCardFinder } from './change-card.js';
import { type Card, cardOf, type Listed, listingOf } from './listing.js';

const MOST_LISTED = 100;
const TAIL_BYTES = 2048;

/** `reason` says why it is not running. `brief_reason` leaves out a remedy that the page has a button for. */
type Reasons = { reason?: string; brief_reason?: string };
/** `since` and `last_output` are set in doing/. `report` accepts one that `can_be_filed`. */
export type LiveCard = Card & Reasons & { since?: string; last_output?: string; can_be_filed?: boolean };
/** `ends_request`: it is the request's budget that is used up, so rejecting ends all of the request. */
export type Need = ProblemJson & {
  about?: Card;
  ends_request?: boolean;
  question?: string;
  is_plain_approval?: boolean;
  change?: ChangeCard;
};

/** Lists are cut short; `counts` and `needs_count` are whole. */
export type BoardOverview = {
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
  async run(context): Promise<BoardOverview> {
    const { workplace } = context;
    const { office, problems, roles, counts } = await stateOfOffice(context);
    const { queue } = workplace;
    const listings = LIVE_STATES.map((state) => [state, listingOf(queue, state)] as const);
    const read = (listed: Listed[]): Entry[] => listed.flatMap(({ location }) => readEntry(queue, location) ?? []);
    const lists = new Map(listings.map(([state, listed]) => [state, read(listed.slice(0, MOST_LISTED))]));
    const byRef = new Map(listings.flatMap(([, listed]) => listed.map((one) => [one.ref, one] as const)));
    const [problemIn, locate] = [problemFinder(workplace), locator(queue)];
    const find = (ref: TaskRef): Entry | undefined => {
      const listed = byRef.get(formatRef(ref));
      return listed ? read([listed])[0] : locateRef(locate, ref).found;
    };
    const titled = (id: string): string => {
      const title = byRef.get(id)?.title ?? (isSharedId(locate, id) ? undefined : find({ id })?.task?.title);
      return title ? `"${title}"` : id;
    };
    const requests = new Set<Entry>(
      finishedRequests(workplace, lists.get('done')?.filter(isGood)).map(({ entry }) => entry),
    );
    const liveCard = (entry: Entry): LiveCard => {
      const [reason] = isGood(entry) ? whyNotRunning(workplace, entry) : [];
      // A title says more than an id. A longer list is only counted.
      const named =
        awaitingTasks.matches(reason) && reason.params.ids.length <= 3
          ? { ...reason, params: { ids: reason.params.ids.map(titled) } }
          : reason;
      return {
        ...cardOf(entry, problemIn),
        ...progressOf(workplace, entry),
        ...(named && reasonsOf(named)),
        can_be_filed: requests.has(entry) || undefined,
      };
    };
    const changeIn = changeCardFinder(workplace);
    const needOf = (problem: Problem): Need => {
      const entry = problem.subject.task && find(problem.subject.task);
      return {
        ...toJson(problem),
        about: entry && cardOf(entry),
        change: changeIn(problem),
        ...particularsOf(problem),
      };
    };
    return {
      office,
      needs: problems.slice(0, MOST_LISTED).map(needOf),
      needs_count: problems.length,
      roles: roles.map((role) => ({ ...role, running: role.running.length })),
      counts,
      tasks: Object.fromEntries(
        [...lists].map(([state, entries]) => [state, entries.map(liveCard)]),
      ) as BoardOverview['tasks'],
    };
  },
});

function reasonsOf(problem: Problem): Reasons {
  const [reason, { text, remedy }] = [sentenceOf(problem), inEnglish(problem)];
  const hasButtons = remedy !== undefined && problem.code !== 'tasks.bad-file';
  return { reason, brief_reason: hasButtons ? `Waiting for ${text}` : reason };
}

function progressOf(workplace: Workplace, entry: Entry): Partial<LiveCard> {
  if (!isGood(entry) || entry.state !== 'doing') return {};
  return { since: new Date(startOf(entry)).toISOString(), last_output: lastOutputOf(workplace, entry) };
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

function particularsOf(problem: Problem): Partial<Need> {
  if (overBudget.matches(problem)) return { ends_request: problem.params.request !== undefined };
  if (awaitingAnswer.matches(problem)) return { question: problem.params.question };
  return awaitingApproval.matches(problem) ? { is_plain_approval: !problem.params.reason } : {};
}
