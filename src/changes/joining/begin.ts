// Puts a run's checkout where its work goes on: on its branch, with all that the branch should stand on.
import { UnfitWork } from '../../git/admit.js';

import type { Base } from '../../git/base.js';
import type { Role } from '../../office/role.js';
import { isAgent, isManager, mayUse } from '../../office/role.js';
import { discardMade, sortLooseFiles, withoutOwnFiles } from '../../run/checkouts/loose-files.js';
import { describeSetAside, listOfFiles } from '../../run/checkouts/set-aside.js';
import { needsSiblings, startAfresh } from '../../run/checkouts/take.js';
import type { TakenCheckout } from '../../run/checkouts/taken.js';
import { exists } from '../../sys/read.js';
import { startOf } from '../branches.js';
import { bringBack, leftInWorktree, markGiven } from '../earlier/bring-back.js';
import type { BranchPlan } from '../plan.js';
import type { Change } from '../record.js';
import { union } from '../record.js';
import type { Combined } from './join.js';
import { combine } from './join.js';

export type Beginning = {
  /** The run's own files from before are in it, or a merge that it must finish. */
  isMidWork: boolean;
  /** For the agent, and for the log. */
  news: string[];
};

export async function begin(
  taken: TakenCheckout,
  plan: BranchPlan,
  change: Change,
  base: Base,
  role: Role,
): Promise<Beginning> {
  const { slot, checkout } = taken;
  const { mirror, branch, task, repo } = plan;
  const { commit, others } = await startOf(plan, change, base);
  const news: string[] = [];

  const isResumed = await resume(taken, plan);
  const left = await leftInWorktree(plan);
  let isBroughtBack = false;
  if (!isResumed) {
    const wasOurs = slot.state.branch === branch;
    const start = {
      task: task.id,
      branch,
      commit,
      base,
      mayPush: !isAgent(role),
      needsSiblings: needsSiblings(repo, task),
    };
    const aside = describeSetAside(await startAfresh(taken, start));
    if (wasOurs && aside) news.push(`Your branch has moved, and your earlier files could not follow it. ${aside}`);
    if (left) isBroughtBack = await bringBack(taken, left, commit);
    slot.save({ branch, tip: mirror.tipOf(branch), start: commit });
  }
  // What others committed here is where a role that adds no commits starts, and what it is put back to.
  const { tip, start } = slot.state;
  if (tip && start && !mayUse(role, 'edit') && !(await mirror.contains(start, tip))) slot.save({ start: tip });
  const given = left && describeSetAside(markGiven(left));
  if (given && !isBroughtBack) news.push(`The files of your earlier worktree could not follow your branch. ${given}`);
  slot.save({ task: task.id, roles: union(isResumed ? slot.state.roles : [], role.name) });

  const own = isResumed || isBroughtBack ? (await sortLooseFiles(taken)).own : [];
  if (checkout.isMerging || own.some(({ kind }) => kind !== 'ignored')) {
    return { isMidWork: true, news: union(news, checkout.isMerging && toResolve(slot.state.conflicts ?? [], role)) };
  }
  const hadNoWork = slot.state.head === slot.state.start;
  const { conflict, commit: reached } = await withoutOwnFiles(taken, own, () => combine(taken, plan, others));
  // What intray merged for it is not yet the task's work.
  if (hadNoWork) slot.save({ start: reached });
  if (!conflict || !mayResolve(role)) return { isMidWork: own.length > 0, news };
  await beginMerge(taken, conflict);
  return { isMidWork: true, news: [...news, toResolve(conflict.files, role)] };
}

/** True if the checkout still holds the branch's unfinished work, and is now up to date with the branch. */
async function resume(taken: TakenCheckout, { mirror, branch }: BranchPlan): Promise<boolean> {
  const { slot, checkout } = taken;
  if (slot.state.branch !== branch || !exists(checkout.gitDirectory)) return false;
  const tip = mirror.tipOf(branch);
  if (tip !== slot.state.tip) {
    if (!tip) return false;
    // git carries uncommitted files along, or refuses.
    const followed = await checkout
      .runsGit(['merge', '--quiet', '--ff-only', '--no-overwrite-ignore', '--no-autostash', tip])
      .catch(() => undefined);
    if (followed === undefined) return false;
    slot.save({ tip, start: tip });
  }
  const head = await checkout
    .collect('HEAD', slot.state.head)
    // Commits that were refused stay for the run to mend.
    .catch((error: unknown) => (error instanceof UnfitWork ? slot.state.head : undefined));
  if (head) slot.save({ head });
  return head !== undefined;
}

/** A manager hands a conflict down. */
export const mayResolve = (role: Role): boolean => mayUse(role, 'edit') && !isManager(role);

export async function beginMerge(
  taken: TakenCheckout,
  { theirs, files }: NonNullable<Combined['conflict']>,
): Promise<void> {
  await discardMade(taken);
  taken.slot.save({ conflicts: files });
  await taken.checkout.beginMerge(theirs);
}

export function toResolve(files: string[], role: Role): string {
  const where = files.length > 0 ? `, with conflicts in ${listOfFiles(files)}` : '';
  return `A merge is under way in your checkout${where}. Resolve them so that both sides' intent is kept${mayUse(role, 'shell') ? ', and commit' : ''}.`;
}
