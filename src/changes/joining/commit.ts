// Makes one commit of what a run has done, and brings it into the mirror.

import path from 'node:path';
import { UnfitWork } from '../../git/admit.js';
import type { LooseFile } from '../../git/clone.js';
import type { Role } from '../../office/role.js';
import { mayUse } from '../../office/role.js';
import { sortLooseFiles } from '../../run/checkouts/loose-files.js';
import type { SetAside } from '../../run/checkouts/set-aside.js';
import { listOfFiles } from '../../run/checkouts/set-aside.js';
import type { TakenCheckout } from '../../run/checkouts/taken.js';
import { describeFailure, runCommands } from '../../runners/commands.js';
import type { Fault } from '../../runners/verify.js';
import { exists } from '../../sys/read.js';
import { readPlainFile } from '../../sys/scratch.js';
import { shellQuote } from '../../sys/text.js';
import type { BranchPlan } from '../plan.js';
import { union, updateChange } from '../record.js';
import { saveWork } from './join.js';

/** Gives the run's HEAD if it is work on the task's branch, which it is also on a side branch that goes on from there. */
export async function collectWork(
  taken: TakenCheckout,
  plan: BranchPlan,
  mayEdit: boolean,
): Promise<string | undefined> {
  const { slot, checkout } = taken;
  const { mirror, branch } = plan;
  const head = await checkout.collect('HEAD', slot.state.head);
  if (!head) return undefined;
  slot.save({ head });
  const isOnBranch = readPlainFile(checkout.gitDirectory, 'HEAD')?.trim() === `ref: refs/heads/${branch}`;
  const own = isOnBranch
    ? head
    : ((await checkout.collect(`refs/heads/${branch}`, slot.state.start)) ?? slot.state.start ?? head);
  const isWork = isOnBranch || (await mirror.contains(head, own));
  const tip = isWork ? head : own;
  // Before the commit is stored, so that no check of it can miss who wrote it.
  if (mayEdit && tip !== slot.state.start && tip !== mirror.tipOf(branch))
    await updateChange(plan.workplace, plan.key, ({ authors }) => ({
      authors: union(authors, plan.task.assignee, ...(slot.state.roles ?? [])),
    }));
  if (mayEdit && (tip !== slot.state.start || mirror.tipOf(branch))) await saveWork(taken, plan, tip);
  return isWork ? head : undefined;
}

/** `own` are the ignored files that are left. */
export type Committed = { fault: Fault } | { fault?: undefined; own: LooseFile[]; notes: string[]; aside?: SetAside };

export type Committing = {
  role: Role;
  /** Whether the run may yet be asked to commit for itself. */
  mayRemind: boolean;
  /** Sets aside all that is in the checkout, and puts it back on the branch. */
  restart(): Promise<SetAside | undefined>;
};

export async function commitWork(taken: TakenCheckout, plan: BranchPlan, committing: Committing): Promise<Committed> {
  const { role, restart } = committing;
  try {
    const committed = await commitFiles(taken, plan, committing);
    if (committed.fault || !taken.checkout.submodules.mayExist) return committed;
    // No commit here can hold what is left in a submodule, and no check may see it.
    const { own } = await sortLooseFiles(taken);
    return own.every(({ kind }) => kind === 'ignored') ? committed : { ...committed, own: [], aside: await restart() };
  } catch (error) {
    if (!(error instanceof UnfitWork)) throw error;
    if (!mayUse(role, 'edit')) return { own: [], aside: await restart(), notes: [mayNotEdit(role)] };
    return { fault: { cause: error.message, evidence: '' } };
  }
}

const mayNotEdit = (role: Role): string => `${role.name} may not edit, so what it changed is not on the branch.`;

async function commitFiles(
  taken: TakenCheckout,
  plan: BranchPlan,
  { role, mayRemind, restart }: Committing,
): Promise<Committed> {
  const { slot, checkout } = taken;
  const mayEdit = mayUse(role, 'edit');
  const head = await collectWork(taken, plan, mayEdit);
  const { own } = await sortLooseFiles(taken);
  const ignored = own.filter(({ kind }) => kind === 'ignored');
  const forced = head && (ignored.length > 0 || checkout.isMerging) ? await checkout.stagedAdditions() : [];
  const uncommitted = [...new Set([...own.filter(isToCommit).map((file) => file.path), ...forced])];

  if (!mayEdit) {
    if (head === slot.state.start && uncommitted.length === 0) return { own: ignored, notes: [] };
    return {
      own: [],
      aside: await restart(),
      notes: [mayNotEdit(role)],
    };
  }
  if (!head) {
    if (mayRemind)
      return reminder(`You have left your branch, ${plan.branch}.`, 'Go back to it, and bring along any work.');
    return {
      own: [],
      aside: await restart(),
      notes: ['The run left its branch, and what it did elsewhere is not on it.'],
    };
  }

  const unresolved = (slot.state.conflicts ?? []).filter((file) =>
    hasConflictMarkers(readPlainFile(checkout.top, file)),
  );
  if (unresolved.length > 0)
    return {
      fault: {
        cause: `Conflict markers are still in ${listOfFiles(unresolved)}.`,
        evidence: '',
        remedy: 'Resolve them.',
      },
    };
  if (uncommitted.length === 0 && !checkout.isMerging) return { own: ignored, notes: [] };
  if (mayRemind) {
    const what =
      uncommitted.length > 0 ? `These are not committed: ${listOfFiles(uncommitted)}.` : 'The merge is not committed.';
    return reminder(what, 'Commit what belongs to the task, and delete the rest.');
  }

  const nested = uncommitted.filter(
    (file) =>
      own.some((other) => other.path === file && other.kind === 'new') && exists(path.join(checkout.top, file, '.git')),
  );
  if (nested.length > 0)
    return {
      fault: {
        cause: `A commit cannot hold a repository inside this one: ${listOfFiles(nested)}.`,
        evidence: '',
        remedy: 'Delete its .git, or move it out.',
      },
    };
  await checkout.stage(uncommitted);
  // By the run's own git, so that the owner's hooks see it like any other commit.
  const command = `git commit --quiet --allow-empty --message ${shellQuote(plan.task.title)}`;
  const refused = await runCommands([command], { ...taken.commands, env: taken.verifyEnv }, taken.signal);
  if (refused)
    return {
      fault: { cause: `Its work could not be committed: git ${refused.how}.`, evidence: describeFailure(refused) },
    };
  await collectWork(taken, plan, true);
  // A hook may have rewritten a file, and left it so.
  const left = (await sortLooseFiles(taken)).own;
  const rewritten = left.filter(isToCommit).map((file) => file.path);
  if (rewritten.length > 0)
    return {
      fault: {
        cause: `A commit hook left these uncommitted: ${listOfFiles(rewritten)}.`,
        evidence: '',
        remedy: 'Commit them.',
      },
    };
  return {
    own: left,
    notes: union(
      [],
      uncommitted.length > 0 && `intray committed what the run left uncommitted: ${listOfFiles(uncommitted)}`,
    ),
  };
}

const isToCommit = ({ kind, isInSubmodule }: LooseFile): boolean => kind !== 'ignored' && !isInSubmodule;

function reminder(cause: string, remedy: string): Committed {
  return { fault: { cause, evidence: '', remedy, isFree: true } };
}

function hasConflictMarkers(text: string = ''): boolean {
  const start = text.search(/^<{7} HEAD\r?$/m);
  return start >= 0 && /^>{7} /m.test(text.slice(start));
}
