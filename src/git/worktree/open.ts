import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../sys/errors.js';
import { digest } from '../../sys/random.js';
import { exists } from '../../sys/read.js';
import { cutToBytes } from '../../sys/text.js';
import { makeDirectory } from '../../sys/write.js';
import { commitOf, defaultBranch, git, isAncestor, listWorktrees, tryGit } from '../git.js';
import { isAllCommitted } from './close.js';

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
