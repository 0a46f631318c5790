// Joins and verifies work that is in no checkout of the caller's: a manager's in other repositories, and handwork,
// which a person or a library handler leaves on a branch of the owner's repository.

import type { Workplace } from '../../engine/workplace.js';
import type { Base } from '../../git/base.js';
import { baseOf } from '../../git/base.js';
import { shortCommit } from '../../git/git.js';
import { isOfficeBranch } from '../../git/mirror.js';
import { followOwner } from '../../git/publish.js';
import type { Repo } from '../../office/repos.js';
import { isManager } from '../../office/role.js';
import { confinedLike } from '../../run/checkouts/confinement.js';
import { openMirror } from '../../run/checkouts/mirrors.js';
import { listOfFiles } from '../../run/checkouts/set-aside.js';
import { giveBack, needsSiblings, startAfresh, takeCheckout } from '../../run/checkouts/take.js';
import type { CheckoutUser } from '../../run/checkouts/taken.js';
import { verifyCommandsOf } from '../../run/verify.js';
import type { CheckResult, Fault } from '../../runners/verify.js';
import { paragraphs } from '../../sys/text.js';
import type { Task } from '../../task/task.js';
import { moveBranchOf } from '../branches.js';
import { ranOnNamedBranch } from '../earlier/tasks.js';
import type { BranchPlan } from '../plan.js';
import { enterChange, planOf } from '../plan.js';
import { latestChange, openChange, union, updateChange } from '../record.js';
import { subtasksOf, treeUnder } from '../standing.js';
import type { Combined } from './join.js';
import { deliver, withBranch } from './join.js';
import { branchNote, leftOutNotes } from './summary.js';

type Conflict = NonNullable<Combined['conflict']>;

export function describeConflict({ mirror, above, repo }: BranchPlan, { theirs, files }: Conflict): string {
  const other = above.find((branch) => mirror.tipOf(branch) === theirs) ?? `the commit ${shortCommit(theirs)}`;
  return `The work conflicts with ${other} in ${repo.name}: ${listOfFiles(files)}.`;
}

/** The subtasks that a manager makes from now on begin with this merge under way. */
export async function handDown(plan: BranchPlan, conflict: Conflict): Promise<Fault> {
  await updateChange(plan.workplace, plan.key, ({ toJoin }) => ({
    toJoin: { ...toJoin, [plan.branch]: conflict.theirs },
  }));
  const cause = `${describeConflict(plan, conflict)} A subtask in that repository will begin with the merge under way.`;
  return { cause, evidence: '', remedy: 'Delegate one to resolve it.' };
}

/** The repositories that the task or any below it works in. */
export async function reposUnder(workplace: Workplace, task: Task): Promise<Repo[]> {
  const names = union([], ...(await treeUnder(workplace, task)).map((member) => workplace.office.repoNameOf(member)));
  return names.flatMap((name) => workplace.office.repos.get(name) ?? []);
}

/** The commit with the task's work, or undefined if it has none that the base lacks. */
export async function workOf(plan: BranchPlan, base: Base): Promise<string | undefined> {
  const { workplace, mirror, branch, forkOf, key } = plan;
  const [source = branch] = plan.above.length > 0 && plan.task.header.branch === forkOf[0] ? forkOf : [];
  await followOwner(mirror, source);
  const tip = mirror.tipOf(source);
  const isOver = !openChange(workplace.layout, key) && tip === latestChange(workplace.layout, key)?.tip;
  return tip && !isOver && !(await mirror.contains(base.commit, tip)) ? tip : undefined;
}

/** Undefined if the task has no work in any of `repos`. `held` is for the branch whose turn the caller already has. */
export async function deliverElsewhere(
  user: CheckoutUser,
  task: Task,
  repos: Repo[],
  isByHand: boolean,
  held?: BranchPlan,
): Promise<CheckResult | undefined> {
  const notes: string[] = [];
  for (const repo of repos) {
    const mirror = await openMirror(user.workplace, repo, user.signal);
    const plan = await planOf(user.workplace, mirror, repo, task, isByHand);
    // Two names in repos.yaml may be for folders of one repository.
    const isHeld = held?.mirror.name === mirror.name && held.branch === plan.branch;
    const work = (): Promise<CheckResult | undefined> => deliverIn(user, plan, isByHand);
    const result = await (isHeld ? work() : withBranch(plan, plan.branch, user, work));
    if (result?.fault) return result;
    if (result?.note) notes.push(result.note);
  }
  return notes.length > 0 ? { note: paragraphs(...notes) } : undefined;
}

async function deliverIn(user: CheckoutUser, plan: BranchPlan, isByHand: boolean): Promise<CheckResult | undefined> {
  const { workplace, mirror, repo, task, branch, key } = plan;
  const { office, layout } = workplace;
  await mirror.update(user.signal);
  const base = await baseOf(mirror, openChange(layout, key)?.base ?? repo.base);
  const commit = await workOf(plan, base);
  if (!commit) return undefined;
  const { authors } = await enterChange(plan, base, isByHand ? task.assignee : undefined);
  await moveBranchOf(plan, branch, commit);

  const role = office.findRole(task.assignee);
  const commands = office.repoNameOf(task) === repo.name ? verifyCommandsOf(office, role, task) : repo.verify;
  const taken = await takeCheckout(await confinedLike(user, authors), repo, mirror, {});
  try {
    await startAfresh(taken, {
      task: task.id,
      branch,
      commit,
      base,
      mayPush: false,
      needsSiblings: needsSiblings(repo, task),
    });
    const { conflict, fault, notes } = await deliver(taken, plan, { commands, own: [], mayJoin: true });
    if (conflict && isManager(role) && !isByHand) return { fault: await handDown(plan, conflict) };
    if (conflict)
      return {
        fault: {
          cause: describeConflict(plan, conflict),
          evidence: `Merge ${shortCommit(conflict.theirs)} into its branch.`,
        },
      };
    if (fault) return { fault };
    const change = await updateChange(workplace, key, ({ joined, leftOut: { [task.id]: _, ...leftOut } = {} }) =>
      isByHand ? { joined: union(joined, task.id), leftOut } : {},
    );
    return {
      note: paragraphs(...notes, await branchNote(plan), ...(plan.above.length === 0 ? leftOutNotes(change) : [])),
    };
  } finally {
    giveBack(taken);
  }
}

/** Joins each subtask that succeeded without a runner, unless that is done. What cannot be joined is recorded as left out. */
export async function joinHandwork(user: CheckoutUser, parent: Task): Promise<void> {
  const { workplace } = user;
  const subtasks = await subtasksOf(workplace, parent);
  for (const subtask of subtasks.filter(({ outcome, header }) => outcome === 'succeeded' && !header.commit)) {
    if (isOnNamedBranch(subtask, subtasks)) continue;
    await joinHandwork(user, subtask);
    for (const repo of await reposUnder(workplace, subtask)) await joinOne(user, subtask, repo);
  }
}

/** A branch that it took over from a subtask that stays apart, or on which version 0.1.0 ran it. */
function isOnNamedBranch(subtask: Task, siblings: Task[]): boolean {
  const { header } = subtask;
  if (!header.branch || isOfficeBranch(header.branch)) return false;
  return (
    ranOnNamedBranch(subtask) ||
    siblings.some((other) => other.header.checkout && other.header.branch === header.branch)
  );
}

async function joinOne(user: CheckoutUser, subtask: Task, repo: Repo): Promise<void> {
  const { workplace } = user;
  const mirror = await openMirror(workplace, repo, user.signal);
  const plan = await planOf(workplace, mirror, repo, subtask, true);
  const change = latestChange(workplace.layout, plan.key);
  if (plan.above.length === 0 || change?.joined?.includes(subtask.id)) return;
  const commit = await workOf(plan, await baseOf(mirror, change?.base ?? repo.base));
  const parents = mirror.tipOf(plan.above[0] ?? '');
  const tried = `${commit} ${parents}`;
  if (!commit || change?.leftOut?.[subtask.id]?.tried === tried) return;
  const isIn = parents && (await mirror.contains(parents, commit));
  const result = isIn ? undefined : await deliverElsewhere(user, subtask, [repo], true);
  user.signal.throwIfAborted();
  const cause =
    result?.fault &&
    paragraphs(`${result.fault.cause} It is on \`${subtask.header.branch ?? plan.branch}\`.`, result.fault.evidence);
  await updateChange(workplace, plan.key, ({ leftOut: { [subtask.id]: _, ...others } = {} }) => ({
    leftOut: cause ? { ...others, [subtask.id]: { tried, cause } } : others,
  }));
}
