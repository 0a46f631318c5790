// Keeps the office's branches and the owner's branches of the same names in step.

import { messageOf } from '../sys/errors.js';
import { commitOf } from './git.js';
import { publishLfs } from './lfs.js';
import { type Mirror, refOf } from './mirror.js';
import { isInUse, ownersGit } from './repository.js';

/**
 * Follows what the owner has done to the branch, here or on origin. Call `mirror.update` first.
 * If both sides have new commits, the branch stays, and this gives the owner's tip.
 */
export async function followOwner(mirror: Mirror, branch: string): Promise<string | undefined> {
  const [theirs, published] = [mirror.ownersTipOf(branch), mirror.refs.get(refOf('published', branch))];
  const ours = mirror.tipOf(branch);
  if (theirs && theirs !== published) {
    const mayFollow = !ours || ours === published || (await mirror.contains(theirs, ours));
    if (mayFollow) await mirror.moveBranch(branch, theirs, { [refOf('published', branch)]: theirs });
    else if (!(await mirror.contains(ours, theirs))) return theirs;
  }
  const [remote, tip] = [mirror.refs.get(`refs/owner/remotes/origin/${branch}`), mirror.tipOf(branch)];
  if (remote && remote !== tip && (!tip || (await mirror.contains(remote, tip))))
    await mirror.moveBranch(branch, remote);
  return undefined;
}

/** Puts the branch in the owner's repository. Gives the reason if it cannot just now; it is safe in the mirror. */
export async function publishBranch(mirror: Mirror, branch: string): Promise<string | undefined> {
  const { owner, env } = mirror;
  const [ours, published] = [mirror.tipOf(branch), mirror.refs.get(refOf('published', branch))];
  if (!ours || ours === published) return undefined;
  const theirs = await commitOf(owner.path, `refs/heads/${branch}`);
  // Commits are replaced only if the office itself put them there. git refuses a branch that is in use.
  const spec = `${theirs === published ? '+' : ''}${ours}:refs/heads/${branch}`;
  try {
    await publishLfs(mirror, [ours, '--not', '--glob=refs/owner/*']);
    if (theirs !== ours)
      await ownersGit(owner, ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', mirror.directory, spec], {
        env,
      });
    await mirror.setRefs({ [refOf('published', branch)]: ours });
    return undefined;
  } catch (error) {
    if (await isInUse(owner, branch)) return 'you have it checked out';
    return theirs && theirs !== published ? 'you have commits of your own on it' : messageOf(error);
  }
}
