// Deletes the branches of merged and discarded changes, and last of all their records.

import path from 'node:path';
import { branchLeaseOf } from '../../../changes/joining/join.js';
import { isPartOf } from '../../../changes/plan.js';
import type { Change } from '../../../changes/record.js';
import {
  changeLeaseOf,
  closedChanges,
  closedOf,
  fileNameOf,
  latestChange,
  openChanges,
  union,
} from '../../../changes/record.js';
import { taskWithRef } from '../../../engine/find.js';
import type { Workplace } from '../../../engine/workplace.js';
import { isOfficeBranch, type Mirror, refOf } from '../../../git/mirror.js';
import { isInUse, ownersGit } from '../../../git/repository.js';
import { changesOf } from '../../../queue/changes.js';
import type { Layout } from '../../../queue/layout.js';
import { remove } from '../../../sys/write.js';
import { parseRef } from '../../../task/ref.js';
import type { Pruning } from './pruning.js';
import { ifFree, pruneEach } from './pruning.js';

/** Gives the number of branches that were deleted. */
export async function pruneChanges(pruning: Pruning, mirror: Mirror): Promise<number> {
  const { layout } = pruning.workplace;
  const due = closedChanges(layout).filter(
    (change) => change.mirror === mirror.name && isPast(pruning, change, shortestLife(pruning, change)),
  );
  return pruneEach(pruning, due, async (key) => {
    if (!hasBranchToPrune(mirror, key) && ownerHasBranch(mirror, key)) return 0;
    const pruned = await ifFree(pruning, changeLeaseOf(key), async () => {
      // It may have been taken up again since it was listed.
      const change = latestChange(layout, key);
      return change && change.closed?.at === key.closed?.at ? pruneChange(pruning, mirror, change) : 0;
    });
    return pruned ?? 0;
  });
}

const isPast = ({ now }: Pruning, { closed }: Change, age: number): boolean => now - Date.parse(closed?.at ?? '') > age;

const shortestLife = ({ keep }: Pruning, { closed }: Change): number =>
  closed?.as === 'merged' ? keep.merged : keep.discarded;

async function pruneChange(pruning: Pruning, mirror: Mirror, change: Change): Promise<number> {
  const { workplace, keep } = pruning;
  const { layout } = workplace;
  // A discarded change can be merged after all, so it needs what it stands on as much as an open one does.
  const isStoodOn = unmergedIn(layout, mirror).some(({ after }) => after.includes(change.branch));
  if (isStoodOn && change.closed?.as === 'discarded') return 0;
  await mirror.update(pruning.signal);
  const pruned = await pruneEach(pruning, branchesOf(change).filter(isOfficeBranch), async (branch) => {
    const tip = mirror.tipOf(branch);
    if (!tip || !(isPast(pruning, change, keep.discarded) || (await isMerged(mirror, change, tip)))) return false;
    return (
      (await ifFree(pruning, branchLeaseOf(mirror, branch), () => deleteBranch(layout, mirror, change, branch, tip))) ??
      false
    );
  });
  if (pruned > 0) await mirror.update(pruning.signal);
  const isLeft = hasBranchToPrune(mirror, change) || ownerHasBranch(mirror, change);
  if (!isStoodOn && !isLeft && !(await hasHandworkInDone(workplace, change)))
    for (const directory of [closedOf(layout), changesOf(layout)]) remove(path.join(directory, fileNameOf(change)));
  return pruned;
}

const branchesOf = ({ branches, branch }: Change): string[] => union(branches, branch);

function hasBranchToPrune(mirror: Mirror, change: Change): boolean {
  return branchesOf(change).some((branch) => isOfficeBranch(branch) && mirror.tipOf(branch));
}

/** While they do, only the record keeps later work from starting on it, or taking it for a new change. */
function ownerHasBranch({ refs }: Mirror, change: Change): boolean {
  return branchesOf(change).some(
    (branch) => refs.has(`refs/owner/heads/${branch}`) || refs.has(`refs/owner/remotes/origin/${branch}`),
  );
}

function unmergedIn(layout: Layout, mirror: Mirror): Change[] {
  return [...openChanges(layout), ...closedChanges(layout)].filter(
    (change) => change.mirror === mirror.name && change.closed?.as !== 'merged',
  );
}

/** Whether what was merged holds `tip`, and the base still holds that. A force-push may have taken it out. */
async function isMerged(mirror: Mirror, change: Change, tip: string): Promise<boolean> {
  const landed = change.closed?.commit;
  if (!landed || !change.tip || !(await mirror.contains(change.tip, tip))) return false;
  for (const base of basesNamed(mirror, change.base)) if (await mirror.contains(base, landed)) return true;
  return false;
}

function basesNamed({ refs }: Mirror, name: string): string[] {
  return union([], refs.get(`refs/owner/remotes/origin/${name}`), refs.get(`refs/owner/heads/${name}`));
}

/** The owner's goes first: the mirror's is what shows that theirs has not moved. */
async function deleteBranch(
  layout: Layout,
  mirror: Mirror,
  change: Change,
  branch: string,
  tip: string,
): Promise<boolean> {
  const { owner, env } = mirror;
  if (openChanges(layout).some((other) => other.mirror === mirror.name && isPartOf(other, branch))) return false;
  await mirror.refresh();
  if (mirror.tipOf(branch) !== tip || (branch === change.branch && tip !== change.tip)) return false;
  const theirs = mirror.ownersTipOf(branch);
  if (theirs) {
    const isMoved = theirs !== tip && theirs !== mirror.refs.get(refOf('published', branch));
    if (isMoved || (await isInUse(owner, branch))) return false;
    // git refuses if they have moved it just now.
    await ownersGit(owner, ['update-ref', '--no-deref', '-d', `refs/heads/${branch}`, theirs], { env });
  }
  await mirror.setRefs({ [refOf('heads', branch)]: undefined, [refOf('published', branch)]: undefined });
  return true;
}

/** Handwork may be on any branch of the owner's, and is looked for until its request is archived. */
async function hasHandworkInDone(
  workplace: Workplace,
  { joined = [], leftOut = {}, hasHandwork, requests }: Change,
): Promise<boolean> {
  if (!hasHandwork && joined.length + Object.keys(leftOut).length === 0) return false;
  const found = await Promise.all(requests.map((ref) => taskWithRef(workplace, parseRef(ref))));
  return found.some((entry) => entry && entry.state !== 'archive');
}
