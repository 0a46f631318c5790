// From a finished request to the base branch: `changes`, `diff`, `merge` and `discard`.

import * as v from 'valibot';
import { decideToMerge, discardChange } from '../changes/decisions.js';
import { recordEarlierRequests } from '../changes/earlier/requests.js';
import { findChange } from '../changes/find.js';
import { findHandwork } from '../changes/handwork.js';
import { land } from '../changes/land.js';
import { reposOf, verifyChange } from '../changes/outside-a-run.js';
import { unmergedBefore } from '../changes/problems.js';
import type { Change } from '../changes/record.js';
import { latestChange, union } from '../changes/record.js';
import { refreshChanges } from '../changes/refresh.js';
import { deliverSendBack } from '../changes/send-back.js';
import type { ChangeState, Standing } from '../changes/standing.js';
import { hasRepository, standingOf, standingsOf } from '../changes/standing.js';
import { leftOutNotes } from '../changes/summary.js';
import type { Workplace } from '../engine/workplace.js';
import type { Size } from '../git/diff.js';
import { describeSize, diffOf, diffstatOf } from '../git/diff.js';
import { shortCommit } from '../git/git.js';
import { liveDaemons } from '../queue/desks.js';
import { openMirror } from '../run/checkouts/mirrors.js';
import { SECOND, sleep } from '../sys/clock.js';
import type { Cell, Style } from '../sys/terminal.js';
import { say } from '../sys/terminal.js';
import { cutToBytes, oneLine } from '../sys/text.js';
import type { Context } from './base/operation.js';
import { described, operation, people, toggle, words } from './base/operation.js';

export type ChangeView = {
  /** The request's id, or its name where ids are shared. */
  id: string;
  title: string;
  repo: string;
  branch: string;
  base: string;
  state: ChangeState;
  /** Why it is in that state, where the state does not say. */
  reason?: string;
  commit?: string;
  size?: Size;
  /** The commands that passed on `commit`. Absent if it has not been verified. */
  verified?: string[];
  /** The commit on the base that holds it. */
  merged_as?: string;
  /** Set if it landed on origin, so that the owner's own copy of the base is behind. */
  pushed?: boolean;
};

export function viewOf(workplace: Workplace, { change, state, rejection }: Standing): ChangeView {
  const { request: id, title, repos, branch, base, tip: commit, size, closed } = change;
  const passes = change.passes[commit ?? ''];
  const before = closed ? undefined : unmergedBefore(workplace, change);
  const reasons: Partial<Record<ChangeState, string>> = {
    blocked: change.obstacle?.cause,
    red: change.failed?.cause,
    working: change.failed?.commit === commit ? change.failed?.cause : undefined,
    rejected:
      rejection && `${rejection.assignee} rejected it in ${rejection.id}: ${rejection.header.outcome_reason ?? ''}`,
    kept: whyKept(change),
    incomplete: `Its subtasks' work is on branches of their own. See: intray show ${id}`,
  };
  const reason = union(
    [],
    reasons[state],
    before && `It stands on ${before.branch}.`,
    !closed && change.unpublished && `Your ${branch} is behind, since ${change.unpublished}.`,
  );
  const verified = passes && union([], ...Object.values(passes).flat());
  return {
    id,
    title,
    repo: repos.join(', '),
    branch,
    base,
    state,
    reason: reason.join(' ') || undefined,
    commit,
    size,
    verified,
    merged_as: closed?.commit,
    pushed: closed?.wasPushed,
  };
}

function whyKept(change: Change): string {
  if (change.isEarlier)
    return ['It is from before the upgrade, and is checked when you merge it.', ...leftOutNotes(change)].join(' ');
  return change.isNamed ? 'It is on a branch that you named.' : 'Its repository has "land: never".';
}

const STYLE_OF: Partial<Record<ChangeState, Style>> = {
  ready: 'green',
  blocked: 'red',
  red: 'red',
  rejected: 'red',
  failed: 'red',
  merging: 'bold',
};

/** A person is waiting, so an origin that is slow is left for the daemon. */
const FETCH_PATIENCE_MS = 5 * SECOND;

export const changes = operation({
  name: 'changes',
  summary: 'List the changes that are not merged, each with its state and size',
  input: v.strictObject({}),
  allowed: people,
  async run({ workplace }): Promise<ChangeView[]> {
    await findHandwork(workplace);
    await recordEarlierRequests(workplace);
    await refreshChanges(workplace, { fetch: true, signal: AbortSignal.timeout(FETCH_PATIENCE_MS) });
    const standings = await standingsOf(workplace);
    return standings.filter(({ change }) => change.hasWork).map((standing) => viewOf(workplace, standing));
  },
  cli: {
    examples: ['intray changes', 'intray changes --json'],
    print(views, page) {
      if (views.length === 0) return say('There are no changes to merge.');
      page.table(
        views.flatMap(({ id, state, repo, size, title, reason }): Cell[][] => [
          [id, [state, STYLE_OF[state]], repo, size ? describeSize(size) : '', title],
          ...(reason ? [[[`  ${oneLine(reason, 300)}`, 'dim']] satisfies Cell[]] : []),
        ]),
      );
    },
  },
});

const which = {
  id: words("the request's id, or any unambiguous part of it"),
  repo: v.optional(words('which of its repositories, if it has several')),
};
const shown = v.optional(
  described(
    v.pipe(v.string(), v.regex(/^[\da-f]{7,64}$/, 'It must be a commit, 7 or more digits of it.')),
    'only if its branch is still at this commit',
  ),
);

/** `left_out_bytes` is set if the end of the diff was cut off. */
export type ChangeDiff = ChangeView & { diff: string; left_out_bytes?: number };

export const diff = operation({
  name: 'diff',
  summary: "Show a request's change against its base",
  input: v.strictObject({ ...which, stat: toggle('only the files and their sizes') }),
  allowed: people,
  async run({ workplace }, { id, repo, stat }): Promise<ChangeDiff> {
    const change = await findChange(workplace, id, repo);
    const { from, tip } = change;
    const view = viewOf(workplace, await standingOf(workplace, change));
    if (!from || !tip) return { ...view, diff: '' };
    const mirror = await openMirror(workplace, reposOf(workplace, change)[0]);
    return { ...view, diff: stat ? (await diffstatOf(mirror, from, tip)).stat : await diffOf(mirror, from, tip) };
  },
  abridge(output, mostBytes) {
    const start = cutToBytes(output.diff, mostBytes);
    if (start === output.diff) return output;
    const diff = start.slice(0, start.lastIndexOf('\n') + 1);
    return { ...output, diff, left_out_bytes: Buffer.byteLength(output.diff) - Buffer.byteLength(diff) };
  },
  cli: {
    args: ['id'],
    examples: ['intray diff k3f9q2', 'intray diff k3f9q2 --stat', 'intray diff k3f9q2 --repo site | less'],
    print({ diff: text, branch, commit, base, state, reason }, page) {
      say(
        commit
          ? `${branch} at ${shortCommit(commit)}, against ${base}: ${state}. ${reason ?? ''}`.trim()
          : (reason ?? state),
      );
      for (const line of text ? text.split('\n') : [])
        page.line(
          line,
          /^(diff|@@|\+\+\+|---) /.test(line)
            ? 'bold'
            : line.startsWith('+')
              ? 'green'
              : line.startsWith('-')
                ? 'red'
                : undefined,
        );
    },
  },
});

/** Lands a decided change if no daemon is there to. With `wait`, it also waits for one that is. */
async function carryOut(
  { workplace, signal, lifetime, say }: Context,
  decided: Change,
  wait: boolean,
): Promise<Change> {
  let change = decided;
  const isOurs = (): boolean =>
    !workplace.office.isInDaemon &&
    hasRepository(workplace, change) &&
    !liveDaemons(workplace.layout).some(({ local }) => local);
  const isUnderWay = (): boolean => !!change.sendBack || (!!change.decision && !change.obstacle);

  while (isUnderWay() && (wait || isOurs())) {
    // What it stands on goes first.
    let next = change;
    for (let before = unmergedBefore(workplace, next); before; before = unmergedBefore(workplace, next)) next = before;
    if (next !== change && (!next.decision || next.obstacle)) break;
    if (isOurs()) {
      say(`Merging ${next.branch} into ${next.base}. Its checks write to: intray logs ${next.request}`);
      await land(workplace, next, lifetime ?? signal, () => say('Waiting for another merge to end.'));
      await deliverSendBack(workplace, next);
    } else await sleep(25, signal);
    signal.throwIfAborted();
    change = latestChange(workplace.layout, change) ?? change;
  }
  return change;
}

export const merge = operation({
  name: 'merge',
  summary: "Merge a request's change into its base, once the merged commit has passed verify",
  input: v.strictObject({ ...which, commit: shown, wait: toggle('wait until it has landed, or cannot') }),
  allowed: people,
  async run(context, { id, repo, commit, wait }): Promise<ChangeView> {
    const { workplace, by, signal, lifetime, afterDelivery } = context;
    const found = await findChange(workplace, id, repo);
    if (found.hasHandwork && !found.tip) await verifyChange(workplace, await standingOf(workplace, found), signal);
    let change = await decideToMerge(workplace, found, commit, by);
    if (lifetime && !wait) {
      const landing = carryOut({ ...context, signal: lifetime }, change, false);
      landing.catch(() => {});
      afterDelivery(async () => void (await landing));
    } else change = await carryOut(context, change, wait);
    return viewOf(workplace, await standingOf(workplace, change));
  },
  cli: {
    args: ['id'],
    examples: ['intray merge k3f9q2', 'intray merge k3f9q2 --wait', 'intray merge k3f9q2 --repo site'],
    print({ title, state, base, repo, merged_as = '', pushed, reason = '' }, page) {
      if (state === 'merged')
        page.line(
          `Merged "${title}" into ${base} of ${repo}, as ${shortCommit(merged_as)}.${pushed ? ' It is on origin: git pull' : ''}`,
          'green',
        );
      else if (state === 'merging')
        page.line(`"${title}" will be merged into ${base} of ${repo} once its checks pass. ${reason}`.trim());
      else if (state === 'working') page.line(`Not merged: it is back with its request. ${reason}`.trim(), 'red');
      else if (state === 'blocked') page.line(`Not merged yet: ${reason}`, 'red');
      else page.line(`Not merged: it is now ${state}, and needs a new decision. ${reason}`.trim(), 'red');
    },
    exitCode: ({ state }, { wait }) => Number(state !== 'merged' && (state !== 'merging' || wait === true)),
  },
});

export const discard = operation({
  name: 'discard',
  summary: "Give up a request's change. Its branch stays until it is pruned",
  input: v.strictObject({ ...which, commit: shown }),
  allowed: people,
  async run({ workplace, by }, { id, repo, commit }): Promise<ChangeView> {
    const change = await discardChange(workplace, await findChange(workplace, id, repo), commit, by);
    return viewOf(workplace, await standingOf(workplace, change));
  },
  cli: {
    args: ['id'],
    examples: ['intray discard k3f9q2', 'intray discard k3f9q2 --repo site'],
    print: ({ title, repo, branch }, page) =>
      page.line(`Discarded "${title}" in ${repo}. It is on ${branch} until that is pruned.`),
  },
});
