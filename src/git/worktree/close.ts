import { commitOf, currentBranch, git, looseFiles, tryGit } from '../git.js';
import type { Worktree } from './open.js';

/** Ignored folders that a tool makes again. Any other ignored file may be someone's work. */
const CACHE = /(^|\/)(node_modules|\.venv|__pycache__|\.(pytest|mypy|ruff)_cache|\.gradle|\.turbo|\.next)\/$/;

export type Closed = {
  /** Undefined when the run changed nothing, and the branch made for it is gone again. */
  branch?: string;
  commit?: string;
  /** Why the directory is still there. */
  kept?: 'uncommitted changes' | 'files that git ignores' | 'git would not remove it';
};

/** Removes the worktree if nothing in it would be lost. Branches that hold work always stay. */
export async function closeWorktree(worktree: Worktree): Promise<Closed> {
  const { repo, directory } = worktree;
  // The agent may have moved to a branch of its own.
  const branch = (await currentBranch(directory)) ?? worktree.branch;
  const commit = await commitOf(repo, `refs/heads/${branch}`);
  if (!(await isAllCommitted(directory))) return { branch, commit, kept: 'uncommitted changes' };
  const holdsMore = (await looseFiles(directory)).ignored.some((file) => !CACHE.test(file));
  const removed = !holdsMore && (await tryGit(repo, ['worktree', 'remove', directory])) !== undefined;
  if (!removed) {
    // Frees the branch for a person to check out.
    await tryGit(directory, ['switch', '--quiet', '--detach']);
    return { branch, commit, kept: holdsMore ? 'files that git ignores' : 'git would not remove it' };
  }
  // With its old value given, git deletes the branch only if it has not moved.
  const unused = worktree.madeAt && ['update-ref', '-d', `refs/heads/${worktree.branch}`, worktree.madeAt];
  const dropped = unused && (await tryGit(repo, unused)) !== undefined;
  return dropped && branch === worktree.branch ? {} : { branch, commit };
}

/** No changed or untracked file, and no commit that only a detached HEAD holds. */
export async function isAllCommitted(directory: string): Promise<boolean> {
  if ((await looseFiles(directory)).changed.length > 0) return false;
  return (await git(directory, ['rev-list', '--max-count=1', 'HEAD', '--not', '--branches', '--remotes'])) === '';
}
