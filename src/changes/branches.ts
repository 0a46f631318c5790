// Moves a change's branches, and keeps its record and the owner's repository in step with them.

import type { Workplace } from '../engine/workplace.js';
import type { Base } from '../git/base.js';
import { baseOf, removedFromBase } from '../git/base.js';
import { diffstatOf } from '../git/diff.js';
import { shortCommit } from '../git/git.js';
import type { Mirror } from '../git/mirror.js';
import { followOwner, publishBranch } from '../git/publish.js';
import { formatRef } from '../task/ref.js';
import type { BranchPlan } from './plan.js';
import { isRetriedSubtask } from './plan.js';
import type { Change } from './record.js';
import { latestChange, openChange, saveChange, union, updateChange, withChange } from './record.js';

/** Gives the reason if the owner's repository cannot have the commit just now. */
export async function moveBranchOf(plan: BranchPlan, branch: string, commit: string): Promise<string | undefined> {
  const { workplace, mirror, key } = plan;
  // Recorded first, so that a crash leaves no commit that `changes` does not list.
  await updateChange(workplace, key, () => ({ hasWork: true }));
  const isNews = mirror.tipOf(branch) !== commit;
  await mirror.moveBranch(branch, commit);
  const unpublished = await publishBranch(mirror, branch);
  if (branch !== key.branch) return unpublished;
  await withChange(workplace, key, async (change) => {
    if (!change) return;
    const request = isNews && !isRetriedSubtask(change, plan.request) ? formatRef(plan.request) : change.request;
    await saveChange(workplace, { ...(await withTip(workplace, mirror, change)), unpublished, request });
  });
  return unpublished;
}

/** The record as its branch now stands. A decision was for one commit, and for no more than its diff then held. */
export async function withTip(workplace: Workplace, mirror: Mirror, change: Change): Promise<Change> {
  const tip = mirror.tipOf(change.branch);
  if (!tip) return change;
  const base = await baseOf(mirror, change.base);
  const earlier = change.after.flatMap((branch) => latestChange(workplace.layout, { ...change, branch })?.tip ?? []);
  const known = [base.commit, ...earlier, ...(await alsoInBase(workplace, mirror, change, base, tip))];
  const from = (await mirror.ask(['merge-base', tip, ...known])) ?? base.commit;
  // Once the base holds the tip, nothing would be left of its diff.
  if (tip === change.tip && (from === change.from || from === tip)) return change;
  const { size } = await diffstatOf(mirror, from, tip, 1);
  const isAsShown = tip === change.tip && (await mirror.contains(from, change.from ?? from));
  return {
    ...change,
    tip,
    from,
    size,
    hasWork: true,
    ...(!isAsShown && { decision: undefined, obstacle: undefined }),
  };
}

/** Commits that a merge must take the base to hold: those that it holds as a squash, and those that it has disowned. */
async function alsoInBase(
  workplace: Workplace,
  mirror: Mirror,
  change: Change,
  base: Base,
  tip: string,
): Promise<string[]> {
  const commits = await removedFromBase(mirror, base.commit, tip);
  for (const branch of change.after) {
    const earlier = latestChange(workplace.layout, { ...change, branch });
    if (earlier?.closed?.as === 'merged' && earlier.tip && !(await mirror.contains(base.commit, earlier.tip)))
      commits.push(earlier.tip);
  }
  const { standIn } = change;
  return commits.length > 0 && standIn && (await mirror.contains(tip, standIn)) ? [...commits, standIn] : commits;
}

/** The base, or else a commit with the base's files and more parents, so that a merge brings in only the change's own work. */
export async function baseToJoin(
  workplace: Workplace,
  mirror: Mirror,
  change: Change,
  base: Base,
  tip: string,
): Promise<string> {
  const more = await alsoInBase(workplace, mirror, change, base, tip);
  return more.length === 0
    ? base.commit
    : mirror.makeCommit(`${base.commit}^{tree}`, [base.commit, ...more], `${base.name} at ${shortCommit(base.commit)}`);
}

/** Where the task's branch stands or would begin, and then the other commits that it should stand on. */
export async function startOf(
  plan: BranchPlan,
  change: Change,
  base: Base,
): Promise<{ commit: string; others: string[] }> {
  const { workplace, mirror, branch, above, forkOf } = plan;
  const diverged = await followOwner(mirror, branch);
  for (const other of [...above, ...forkOf]) await followOwner(mirror, other);
  const tipsOf = (branches: string[]): string[] => branches.flatMap((name) => mirror.tipOf(name) ?? []);

  const [own] = tipsOf([branch]);
  const [parents] = tipsOf(above);
  const earlier: string[] = [];
  for (const name of own || parents ? [] : change.after) {
    const closed = latestChange(workplace.layout, { ...change, branch: name })?.closed;
    if (openChange(workplace.layout, { ...change, branch: name })) earlier.push(...tipsOf([name]));
    // It has landed since the base was read.
    else if (closed?.by && closed.commit && !(await mirror.contains(base.commit, closed.commit)))
      earlier.push(closed.commit);
  }
  const beginnings = own ? [] : [...tipsOf(forkOf), ...earlier];
  const toJoin = [branch, ...above].map((name) => change.toJoin?.[name]);
  const [commit = base.commit, ...others] = union([], own, ...beginnings, parents);
  return { commit, others: union(others, diverged, ...toJoin) };
}

/** Whether its start depends on origin: the base does, and so may a branch that the owner named. */
export function startsOnOrigin({ mirror, branch, above, isNamed }: BranchPlan): boolean {
  return isNamed || [branch, ...above].every((name) => !mirror.tipOf(name));
}
