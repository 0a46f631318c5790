// Prunes what work in repositories leaves: set-aside folders, checkouts, branches, and the litter in mirrors.
// Each step is safe to race with runs and merges, and the next pruning finishes one that was killed.

import path from 'node:path';
import { unlessRefusal } from '../../../changes/joining/handwork.js';
import { openRepository } from '../../../git/repository.js';
import type { Repo } from '../../../office/repos.js';
import { mirrorOf, openMirror } from '../../../run/checkouts/mirrors.js';
import { machinePrefix } from '../../../run/checkouts/pool.js';
import { setAsideOf } from '../../../run/checkouts/set-aside.js';
import { plural } from '../../../sys/text.js';
import { pruneChanges } from './changes.js';
import { pruneCheckouts } from './checkouts.js';
import { tidyMirror } from './mirror.js';
import type { Pruning } from './pruning.js';
import { emptyTrash, foldersIn, ifFree, isOlder, moveToTrash, pruneEach } from './pruning.js';

/** Says what went, if anything did. */
export async function pruneWork(pruning: Pruning): Promise<string> {
  const { workplace, keep } = pruning;
  const counts = await ifFree(pruning, `${machinePrefix(workplace)}pruning-work`, async () => {
    const old = foldersIn(setAsideOf(workplace.layout.root)).filter((folder) =>
      isOlder(pruning, folder, keep.set_aside),
    );
    const folders = await pruneEach(pruning, old, async (folder) => moveToTrash(pruning, folder));
    // While repos.yaml has a mistake in it, a repository cannot be told from one that is gone.
    const { value, problem } = workplace.office.reposFile.read();
    const repos = problem ? undefined : value;
    const checkouts = repos ? await pruneCheckouts(pruning, [...repos.values()]) : 0;
    await emptyTrash(pruning);
    const seen = new Set<string>();
    const branches = await pruneEach(pruning, [...(repos?.values() ?? [])], (repo) =>
      pruneRepository(pruning, repo, seen),
    );
    return [
      plural(folders, 'set-aside folder'),
      plural(checkouts, 'checkout'),
      `${branches} ${branches === 1 ? 'branch' : 'branches'}`,
    ];
  });
  return (counts ?? []).filter((count) => !count.startsWith('0 ')).join(', ');
}

/** Several names may share a mirror, and another machine may be the one that has the repository. */
async function pruneRepository(pruning: Pruning, repo: Repo, seen: Set<string>): Promise<number> {
  const { workplace, signal } = pruning;
  const owner = await openRepository(repo.path).catch(unlessRefusal);
  const directory = owner && mirrorOf(workplace, owner);
  if (!directory || seen.has(directory)) return 0;
  seen.add(directory);
  const pruned = await ifFree(pruning, `pruning.${path.basename(directory)}`, async () => {
    const mirror = await openMirror(workplace, repo, signal);
    const branches = await pruneChanges(pruning, mirror);
    await tidyMirror(pruning, mirror);
    return branches;
  });
  return pruned ?? 0;
}
