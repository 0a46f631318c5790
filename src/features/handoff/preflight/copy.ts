// The throwaway copy that a preflight runs in. It is a clone that borrows the checkout's objects, so that not even a ref, a stash
// or a hook is shared, and deleting it is all the cleaning up.

import fs from 'node:fs';
import path from 'node:path';
import { commitOf, git, namesIn, tryGit } from '../../../git/git.js';
import { Refusal, tolerating } from '../../../sys/errors.js';
import { exists, list, readText } from '../../../sys/read.js';
import { link, setTimes } from '../../../sys/scratch.js';
import { append, makeDirectory } from '../../../sys/write.js';
import type { HandoffRepo, HandoffRepos } from '../repos.js';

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
  repo: HandoffRepo,
  revision: string,
  repos: HandoffRepos,
  scratch: string,
  signal: AbortSignal,
): Promise<RepoCopy> {
  const questions = ['--path-format=absolute', '--show-toplevel', '--git-path', 'info/exclude', '--show-prefix'];
  const [original = '', excludes = '', prefix = ''] = (await git(repo.path, ['rev-parse', ...questions])).split('\n');
  const commit = await commitOf(original, revision);
  if (!commit) throw new Refusal(`${repo.path} has no commit ${revision === 'HEAD' ? 'yet' : revision}.`);
  const top = mirrorSurroundings(original, path.join(scratch, 'tree'));
  await git(scratch, ['clone', '--quiet', '--shared', '--no-checkout', '--origin', 'origin', original, top], {
    signal,
  });
  // The copy fetches from where the checkout does, and pushes nowhere.
  const origin = await tryGit(original, ['config', '--get', 'remote.origin.url']);
  if (origin) await git(top, ['config', 'remote.origin.url', origin]);
  await git(top, ['config', 'remote.origin.pushurl', path.join(scratch, 'a preflight does not push')]);
  await git(top, ['checkout', '--quiet', '--detach', commit], { signal });
  if (exists(path.join(top, '.gitmodules')))
    await git(top, ['submodule', 'update', '--init', '--recursive'], { signal });
  await backdate(top, signal);
  const nested = linkNestedRepos(repos, original, top);
  append(path.join(top, '.git/info/exclude'), ['', readText(excludes) ?? '', ...nested, ''].join('\n'));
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

/** Links the listed repositories that lie untracked inside this one. Gives patterns that hide the links from git. */
function linkNestedRepos(repos: HandoffRepos, original: string, top: string): string[] {
  return [...repos.values()].flatMap((repo) => {
    const inner = exists(repo.path) ? path.relative(original, fs.realpathSync(repo.path)) : '..';
    if (inner.startsWith('..') || exists(path.join(top, inner))) return [];
    makeDirectory(path.dirname(path.join(top, inner)));
    link(repo.path, path.join(top, inner));
    return [`/${inner}`];
  });
}
