// The throwaway copy that a preflight runs in. It is a checkout like a run's, but from no pool: nothing that an earlier
// command made is in it, and deleting it is all the cleaning up.

import fs from 'node:fs';
import path from 'node:path';
import { Checkout } from '../../../git/checkout.js';
import { git, namesIn } from '../../../git/git.js';
import type { Mirror } from '../../../git/mirror.js';
import { Refusal, tolerating } from '../../../sys/errors.js';
import { exists, list } from '../../../sys/read.js';
import { link, setTimes } from '../../../sys/scratch.js';
import { makeDirectory } from '../../../sys/write.js';
import { inMirror } from '../merged.js';
import type { HandoffRepos } from '../repos.js';

const LONG_AGO = new Date('2000-01-01T00:00:00Z');

export type RepoCopy = {
  /** The tops of the real working tree and of its copy. */
  original: string;
  top: string;
  /** Where the repository's `path` lies below the top, and so where commands run. */
  prefix: string;
  cwd: string;
  commit: string;
  /** For files of the preflight's own. */
  scratch: string;
};

export async function makeCopy(
  mirror: Mirror,
  revision: string,
  repos: HandoffRepos,
  scratch: string,
  signal: AbortSignal,
): Promise<RepoCopy> {
  const { path: given, top: original, prefix } = mirror.owner;
  const commit = await inMirror(mirror, revision);
  if (!commit) throw new Refusal(`${given} has no commit ${revision === 'HEAD' ? 'yet' : revision}.`);
  const top = mirrorSurroundings(original, path.join(scratch, 'tree'));
  const checkout = new Checkout(top, path.join(scratch, 'git'), mirror, [], signal);
  await checkout.open();
  await checkout.switchTo(commit);
  await checkout.startBranch('intray/preflight', commit, { name: revision, commit, place: 'fixed' }, false);
  // A hook may tell others of a commit, and one made here is only a trial.
  await checkout.runsGit(['config', 'core.hooksPath', '/dev/null']);
  await backdate(top, signal);
  checkout.hideFromRun(linkNestedRepos(repos, original, top));
  return { original, top, prefix, cwd: path.resolve(top, prefix), commit, scratch };
}

/** Files that were just checked out are newer than any change upstream, so `make` would find nothing to do. */
async function backdate(top: string, signal: AbortSignal): Promise<void> {
  for (const file of namesIn(await git(top, ['ls-files', '-z', '--recurse-submodules']))) {
    tolerating(['ENOENT'], () => setTimes(path.join(top, file), LONG_AGO));
  }
  await git(top, ['update-index', '-q', '--refresh'], { signal });
}

/** Rebuilds the folders above `original` under `root`, with links to all else in them, so relative paths still work. */
function mirrorSurroundings(original: string, root: string): string {
  let [real, mirror] = ['/', root];
  for (const step of original.split('/').filter(Boolean)) {
    makeDirectory(mirror);
    for (const name of tolerating(['EACCES', 'EPERM'], () => list(real)) ?? []) {
      if (name !== step && name !== '.git') link(path.join(real, name), path.join(mirror, name));
    }
    [real, mirror] = [path.join(real, step), path.join(mirror, step)];
  }
  return mirror;
}

/** Links the listed repositories that lie untracked inside this one. Gives the links. */
function linkNestedRepos(repos: HandoffRepos, original: string, top: string): string[] {
  return [...repos.values()].flatMap((repo) => {
    const inner = exists(repo.path) ? path.relative(original, fs.realpathSync(repo.path)) : '..';
    if (inner.startsWith('..') || exists(path.join(top, inner))) return [];
    makeDirectory(path.dirname(path.join(top, inner)));
    link(repo.path, path.join(top, inner));
    return [inner];
  });
}
