// Opens and closes the git worktree in which a task works.
import fs from 'node:fs';
import path from 'node:path';
import { SECOND, withTimeLimit } from '../sys/clock.js';
import { Refusal } from '../sys/errors.js';
import { digest, randomToken } from '../sys/random.js';
import { exists, readText } from '../sys/read.js';
import { cutToBytes } from '../sys/text.js';
import { makeDirectory, writeVolatile } from '../sys/write.js';
import { commitOf, currentBranch, defaultBranch, git, isAncestor, listWorktrees, looseFiles, tryGit } from './git.js';

export type WorktreePlan = {
  /** A git repository, or a folder within one. */
  repo: string;
  /** Holds this repository's worktrees. One branch always gets the same directory in it. */
  home: string;
  /** The work's own branch, for when it is given none or cannot have it. */
  ownBranch: string;
  /** A branch to continue; it is created if there is none. */
  branch?: string;
  /** The directory that an earlier run had. */
  directory?: string;
  /** Where new branches start. The repository's default branch, unless given. */
  base?: string;
};

export type Worktree = {
  repo: string;
  directory: string;
  /** `directory`, or the folder in it that `repo` named. */
  cwd: string;
  branch: string;
  /** The commit at which the branch was made just now. */
  madeAt?: string;
  /** The branch that was asked for, when a person's checkout has it and so `branch` was started from it. */
  forkedFrom?: string;
};

export async function openWorktree(
  plan: WorktreePlan,
  fetchOrigin: () => Promise<void>,
  signal: AbortSignal,
): Promise<Worktree> {
  const { repo } = plan;
  const prefix = await git(repo, ['rev-parse', '--show-prefix']);
  const wanted = plan.branch ?? plan.ownBranch;
  if ((await tryGit(repo, ['check-ref-format', '--branch', wanted])) !== wanted) {
    throw new Refusal(`"${wanted}" cannot be the name of a git branch.`);
  }
  makeDirectory(plan.home);
  const home = fs.realpathSync(plan.home);
  const isOurs = (directory: string | undefined): boolean => path.dirname(directory ?? '') === home;
  const listed = await usableWorktrees(repo, isOurs);
  const holder = listed.find(({ branch }) => branch === wanted);
  const isLent = holder && !isOurs(holder.directory);
  if (isLent && wanted === plan.ownBranch) {
    throw new Refusal(`The branch ${wanted} is checked out in ${holder.directory}. Switch that to another branch.`);
  }
  const branch = isLent ? plan.ownBranch : wanted;
  const known = [listed.find((other) => other.branch === branch)?.directory, plan.directory].find(isOurs);
  const directory = known ?? path.join(home, folderFor(branch));
  const existing = listed.find((other) => other.directory === directory);
  const worktree = { repo, directory, cwd: path.resolve(directory, prefix), branch };
  if (existing?.branch === branch) return worktree;
  // Work that an earlier run left on another branch, or on none, is carried on where it is.
  if (existing && (existing.branch || !(await isAllCommitted(directory)))) {
    return { ...worktree, branch: existing.branch ?? branch };
  }

  await fetchOrigin();
  const [local, tip] = [await commitOf(repo, `refs/heads/${branch}`), await newestOf(repo, branch)];
  const start = tip ?? (await startOf(repo, isLent ? wanted : plan.base));
  if (start !== local) await git(repo, ['update-ref', `refs/heads/${branch}`, start, local ?? '']);
  // These run the repository's hooks, which may hang.
  if (existing) await git(directory, ['switch', '--quiet', branch], { signal });
  else await git(repo, ['worktree', 'add', '--quiet', directory, branch], { signal });
  return { ...worktree, madeAt: tip ? undefined : start, forkedFrom: isLent ? wanted : undefined };
}

/** Clears away those of ours that a person deleted, or that a crash left half made. No work is in either. */
async function usableWorktrees(repo: string, isOurs: (directory: string) => boolean): ReturnType<typeof listWorktrees> {
  const listed = await listWorktrees(repo);
  const broken = listed.filter(
    ({ directory, locked }) => isOurs(directory) && (locked === 'initializing' || !exists(directory)),
  );
  for (const { directory } of broken) await git(repo, ['worktree', 'remove', '--force', '--force', directory]);
  return listed.filter((worktree) => !broken.includes(worktree));
}

function folderFor(branch: string): string {
  return `${cutToBytes(branch.replace(/^intray\//, '').replaceAll(/[^\w.-]+/g, '-'), 40)}-${digest(branch, 4)}`;
}

/** The local branch's commit, or origin's if that is simply ahead. */
async function newestOf(repo: string, branch: string): Promise<string | undefined> {
  const local = await commitOf(repo, `refs/heads/${branch}`);
  const remote = await commitOf(repo, `refs/remotes/origin/${branch}`);
  return local && remote && (await isAncestor(repo, local, remote)) ? remote : (local ?? remote);
}

async function startOf(repo: string, given: string | undefined): Promise<string> {
  const base = given ?? (await defaultBranch(repo)) ?? 'HEAD';
  const commit = (await newestOf(repo, base)) ?? (await commitOf(repo, base));
  if (commit) return commit;
  throw new Refusal(given ? `${repo} has no branch "${given}".` : `${repo} has no commit yet. Make a first one.`);
}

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
async function isAllCommitted(directory: string): Promise<boolean> {
  if ((await looseFiles(directory)).changed.length > 0) return false;
  return (await git(directory, ['rev-list', '--max-count=1', 'HEAD', '--not', '--branches', '--remotes'])) === '';
}

// Nobody pulls in an unattended checkout, so without a fetch new work would start from ever older code.

const FETCH_TIMEOUT_MS = 30 * SECOND;
const ENDED = ' ended';

/**
 * Call before waiting for the turn, and call the result in it. A fetch that began and ended in between serves this run too,
 * so however many runs queue at a slow origin, none waits for more than two.
 */
export function fetchOwed(
  { repo, home }: WorktreePlan,
  log: (line: string) => void,
  signal: AbortSignal,
): () => Promise<void> {
  const note = path.join(home, '.last-fetch');
  const onArrival = readText(note)?.replace(ENDED, '');
  return async () => {
    const last = readText(note);
    if (last?.endsWith(ENDED) && last !== `${onArrival}${ENDED}`) return;
    if ((await tryGit(repo, ['remote', 'get-url', 'origin'])) === undefined) return;
    const token = randomToken();
    writeVolatile(note, token);
    await withTimeLimit(FETCH_TIMEOUT_MS, signal, (limited) =>
      git(repo, ['fetch', '--quiet', 'origin'], { signal: limited }),
    ).catch((error: Error) => log(`! Going on with what was fetched before. ${error.message}`));
    if (!signal.aborted) writeVolatile(note, `${token}${ENDED}`);
  };
}
