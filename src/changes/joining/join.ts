// Verifies a task's commit, and joins it to its parent's branch. Subtasks take turns, so what passes is what stays.

import type { LooseFile } from '../../git/clone.js';
import { shortCommit } from '../../git/git.js';
import type { Mirror } from '../../git/mirror.js';
import { followOwner } from '../../git/publish.js';
import type { CheckFailure } from '../../run/checkouts/check.js';
import { checkCommit } from '../../run/checkouts/check.js';
import { confineLike } from '../../run/checkouts/confinement.js';
import { discardMade, making, withoutOwnFiles } from '../../run/checkouts/loose-files.js';
import { resultPatternsOf } from '../../run/checkouts/results.js';
import { listOfFiles } from '../../run/checkouts/set-aside.js';
import { advanceTo } from '../../run/checkouts/take.js';
import type { CheckoutUser, TakenCheckout } from '../../run/checkouts/taken.js';
import { inTurn } from '../../run/turns.js';
import { runCommands } from '../../runners/commands.js';
import type { Fault } from '../../runners/verify.js';
import { faultOf, verifiedNote } from '../../runners/verify.js';
import { paragraphs } from '../../sys/text.js';
import { moveBranchOf } from '../branches.js';
import type { BranchPlan } from '../plan.js';
import type { Change } from '../record.js';
import { authorsOf, openChange, union, updateChange } from '../record.js';
import { hasPassed } from '../standing.js';

/** `commit` has all that could be merged. With `conflict`, the merge of `theirs` is still to be done. */
export type Combined = { commit: string; conflict?: { theirs: string; files: string[] } };

/** Merges each of `others` into the checkout's branch, and stops at a conflict. The run's own files must be out of the way. */
export async function combine(taken: TakenCheckout, plan: BranchPlan, others: string[]): Promise<Combined> {
  const { mirror, branch, above, task } = plan;
  await confineLike(taken, authorsOf(plan.workplace.layout, plan.key));
  let commit = taken.slot.state.head ?? '';
  for (const theirs of others) {
    if (await mirror.contains(commit, theirs)) continue;
    if (await mirror.contains(theirs, commit)) commit = theirs;
    else {
      await discardMade(taken);
      const merged = await taken.checkout.merge(commit, theirs);
      if (merged.conflicts) return { commit, conflict: { theirs, files: merged.conflicts } };
      // The parent's branch comes first, so that its history reads as one subtask after another.
      const isParents = theirs === mirror.tipOf(above[0] ?? '');
      const message = isParents ? `Merge ${branch}: ${task.title}` : `Merge ${shortCommit(theirs)} into ${branch}`;
      commit = await mirror.makeCommit(merged.tree, isParents ? [theirs, commit] : [commit, theirs], message);
    }
    await advanceTo(taken, commit);
  }
  return { commit };
}

export type Delivery = {
  commands: string[];
  /** The ignored files that the run has left. */
  own: LooseFile[];
  /** False for a role that adds no commits and has none from subtasks. */
  mayJoin: boolean;
};

export type Delivered = { commit: string; conflict?: Combined['conflict']; fault?: Fault; notes: string[] };

export const branchLeaseOf = (mirror: Mirror, branch: string): string => `branch.${mirror.name}.${branch}`;

export function withBranch<T>(
  plan: BranchPlan,
  branch: string,
  user: Pick<CheckoutUser, 'signal' | 'emit'>,
  work: () => Promise<T>,
): Promise<T> {
  const onWait = (): void =>
    user.emit({ type: 'note', text: `Waiting for another run to finish with the branch ${branch}` });
  return inTurn(plan.workplace, branchLeaseOf(plan.mirror, branch), user.signal, work, onWait);
}

/** For a checkout whose work is all committed, and on the task's branch in the mirror. */
export async function deliver(taken: TakenCheckout, plan: BranchPlan, delivery: Delivery): Promise<Delivered> {
  const { mirror, branch, above } = plan;
  const [parent] = above;
  if (!parent || !delivery.mayJoin || !mirror.tipOf(branch)) return verifyAndJoin(taken, plan, delivery, undefined);
  return withBranch(plan, parent, { signal: taken.signal, emit: taken.commands.emit }, async () => {
    await mirror.update(taken.signal);
    await followOwner(mirror, parent);
    const parents = mirror.tipOf(parent);
    const isIn = parents && (await mirror.contains(parents, taken.slot.state.head ?? ''));
    return verifyAndJoin(taken, plan, delivery, isIn ? undefined : parent);
  });
}

async function verifyAndJoin(
  taken: TakenCheckout,
  plan: BranchPlan,
  delivery: Delivery,
  into: string | undefined,
): Promise<Delivered> {
  const { workplace, mirror, branch, key } = plan;
  const { slot } = taken;
  const owed = delivery.mayJoin ? openChange(workplace.layout, key)?.toJoin?.[branch] : undefined;
  const others = union([], into && mirror.tipOf(into), owed);

  const checked = await withoutOwnFiles(taken, delivery.own, async () => {
    const { commit, conflict } = await combine(taken, plan, others);
    if (delivery.mayJoin && mirror.tipOf(branch)) await saveWork(taken, plan, commit);
    return {
      commit,
      conflict,
      failure: conflict ? undefined : await checkUnlessPassed(taken, plan, delivery.commands),
    };
  });
  const { commit, conflict } = checked;
  if (conflict) return { commit, conflict, notes: [] };
  const { passed, loosely, failure } = await withOwnFilesIfNeeded(taken, delivery, checked.failure);
  if (failure) {
    const combined =
      others.length > 0 &&
      `This is your work merged with ${into ?? 'what it must take in'}, which your checkout now has.`;
    const hidden =
      delivery.own.length > 0 &&
      `Only committed files are checked, so these were out of sight: ${listOfFiles(delivery.own.map((file) => file.path))}`;
    return {
      commit,
      fault: { cause: failure.cause, evidence: paragraphs(failure.evidence, combined, hidden) },
      notes: [],
    };
  }

  taken.signal.throwIfAborted();
  slot.save({ conflicts: undefined });
  await updateChange(workplace, key, (change) => ({
    passes: withPass(change, commit, plan.repo.name, passed),
    ...(loosely.length > 0 && { notOfCommit: union(change.notOfCommit, ...loosely) }),
    ...(owed && {
      toJoin: Object.fromEntries(Object.entries(change.toJoin ?? {}).filter(([name]) => name !== branch)),
    }),
  }));
  if (into) await moveBranchOf(plan, into, commit);
  const notes = union(
    [],
    verifiedNote(passed, commit),
    loosely.length > 0 && `Passed only with files that no commit holds: ${listOfFiles(loosely)}`,
    into && `Merged into \`${into}\`.`,
  );
  return { commit, notes };
}

/** Puts a commit on the task's branch in the mirror. */
export async function saveWork(taken: TakenCheckout, plan: BranchPlan, commit: string): Promise<void> {
  if (plan.mirror.tipOf(plan.branch) !== commit) await moveBranchOf(plan, plan.branch, commit);
  taken.slot.save({ tip: commit });
}

/** A repository's checks are of the commit alone, so a pass holds. A role's or a task's may look at anything. */
async function checkUnlessPassed(
  taken: TakenCheckout,
  { workplace, key, repo }: BranchPlan,
  commands: string[],
): Promise<CheckFailure | undefined> {
  const change = openChange(workplace.layout, key);
  const isKnown =
    change &&
    hasPassed(change, repo, taken.slot.state.head) &&
    commands.every((command) => repo.verify.includes(command));
  return isKnown ? undefined : checkCommit(taken, commands);
}

/**
 * A task's own check may be about a file that git ignores, such as a PDF. So may that of a repository with `results`.
 * That says nothing of the commit, but is no fault.
 */
async function withOwnFilesIfNeeded(
  taken: TakenCheckout,
  { commands, own }: Delivery,
  failure: CheckFailure | undefined,
): Promise<{ passed: string[]; loosely: string[]; failure?: Fault }> {
  const ofCommitAlone = resultPatternsOf(taken.repo).length > 0 ? [] : taken.repo.verify;
  if (!failure?.command || own.length === 0 || ofCommitAlone.includes(failure.command))
    return { passed: commands, loosely: [], failure };
  const first = commands.indexOf(failure.command);
  const [passed, loosely] = [commands.slice(0, first), commands.slice(first)];
  const { value } = await making(taken, () =>
    runCommands(loosely, { ...taken.commands, env: taken.verifyEnv }, taken.signal),
  );
  return { passed, loosely, failure: value && faultOf(value) };
}

const MOST_PASSES = 20;

export function withPass({ passes, tip }: Change, commit: string, repo: string, commands: string[]): Change['passes'] {
  const others = Object.entries(passes).filter(([other]) => other !== commit);
  const kept = others.filter(([other], index) => other === tip || index >= others.length - MOST_PASSES);
  return {
    ...Object.fromEntries(kept),
    [commit]: { ...passes[commit], [repo]: union(passes[commit]?.[repo], ...commands) },
  };
}
