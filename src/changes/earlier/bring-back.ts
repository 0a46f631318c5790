// Gives a run the unfinished work that its task had in a worktree of version 0.1.0.

import path from 'node:path';
import type { SetAside } from '../../run/checkouts/set-aside.js';
import { setAsideOf } from '../../run/checkouts/set-aside.js';
import { advanceTo } from '../../run/checkouts/take.js';
import type { TakenCheckout } from '../../run/checkouts/taken.js';
import { exists, list, readJson, stat } from '../../sys/read.js';
import { copyTree, makeDirectoryUnder, removeScratch } from '../../sys/scratch.js';
import { remove } from '../../sys/write.js';
import type { BranchPlan } from '../plan.js';
import type { WorktreeNote } from './worktree.js';
import { NOTE, setAsideIn } from './worktree.js';
import { worktreeFoldersOf } from './worktrees.js';

type Left = { directory: string; note: WorktreeNote };

/** The latest that no run has been given yet. */
export async function leftInWorktree({ workplace, repo, task }: BranchPlan): Promise<Left | undefined> {
  const all = setAsideOf(workplace.layout.root);
  const names = list(all).filter((name) => /-[\da-f]{4}\.\w+$/.test(name));
  const folders = names.length > 0 ? await worktreeFoldersOf(workplace, task) : [];
  const timeOf = ({ directory }: Left): number => stat(path.join(directory, NOTE))?.mtimeMs ?? 0;
  return names
    .filter((name) => folders.includes(path.parse(name).name))
    .flatMap((name) => {
      const note = readJson<WorktreeNote>(path.join(all, name, NOTE));
      return note?.repo === repo.name ? { directory: path.join(all, name), note } : [];
    })
    .sort((a, b) => timeOf(b) - timeOf(a))[0];
}

/** For a checkout that has just been put on `commit`. It copies, so a crash loses nothing. False if the branch has moved since. */
export async function bringBack(taken: TakenCheckout, { directory, note }: Left, commit: string): Promise<boolean> {
  const { checkout, slot } = taken;
  const { head, merge, files } = note;
  await checkout.mirror.update(taken.signal);
  if (!head || !(await checkout.mirror.contains(head, commit).catch(() => false))) return false;
  if (head !== commit) await advanceTo(taken, head);
  if (merge) {
    slot.save({ conflicts: merge.files });
    await checkout.beginMerge(merge.theirs);
  }
  // A submodule's files would come without their repository.
  for (const file of files.filter((one) => !stat(path.join(directory, one, '.git'))?.isFile())) {
    const [source, target] = [path.join(directory, file), path.join(checkout.top, file)];
    makeDirectoryUnder(checkout.top, path.dirname(file));
    removeScratch(target);
    if (exists(source)) copyTree(source, target);
  }
  return true;
}

/** The files stay where they are until they are pruned, but no later run is given them. */
export function markGiven({ directory, note }: Left): SetAside {
  remove(path.join(directory, NOTE));
  return setAsideIn(directory, note);
}
