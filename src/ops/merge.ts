// Deciding about a change: `merge` and `discard`.

import * as v from 'valibot';
import { findChange } from '../changes/find.js';
import { decideToMerge, discardChange } from '../changes/landing/decisions.js';
import { land } from '../changes/landing/land.js';
import { deliverSendBack } from '../changes/landing/send-back.js';
import { verifyChange } from '../changes/outside-a-run.js';
import { unmergedBefore } from '../changes/problems.js';
import type { Change } from '../changes/record.js';
import { latestChange } from '../changes/record.js';
import { hasRepository, standingOf } from '../changes/standing.js';
import { shortCommit } from '../git/git.js';
import { liveDaemons } from '../queue/desks.js';
import { sleep } from '../sys/clock.js';
import type { ChangeView } from './base/change-view.js';
import { viewOf, whichChange } from './base/change-view.js';
import type { Context } from './base/operation.js';
import { described, operation, people, toggle } from './base/operation.js';

const shown = v.optional(
  described(
    v.pipe(v.string(), v.regex(/^[\da-f]{7,64}$/, 'It must be a commit, 7 or more digits of it.')),
    'only if its branch is still at this commit',
  ),
);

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
  input: v.strictObject({ ...whichChange, commit: shown, wait: toggle('wait until it has landed, or cannot') }),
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
  input: v.strictObject({ ...whichChange, commit: shown }),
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
