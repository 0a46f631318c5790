// Version 0.1.0 ran tasks in git worktrees, work/_worktrees/<repo>/<folder>. This takes one apart, and keeps all that
// may be work. Until its one rename the worktree is whole; after that, whoever finds it finishes the job.

import path from 'node:path';
import type { Workplace } from '../../engine/workplace.js';
import { git, namesIn, shortCommit, tryGit, withSettings } from '../../git/git.js';
import type { Mirror } from '../../git/mirror.js';
import type { Repository } from '../../git/repository.js';
import { ownersGit, QUIET_SETTINGS } from '../../git/repository.js';
import type { Repo } from '../../office/repos.js';
import type { SetAside } from '../../run/checkouts/set-aside.js';
import { setAsideOf } from '../../run/checkouts/set-aside.js';
import { randomToken } from '../../sys/random.js';
import { exists, list, readJson, readText } from '../../sys/read.js';
import { copyTree, moveBetween, removeScratch } from '../../sys/scratch.js';
import { move, remove, removeTree, syncDirectory, writeSynced } from '../../sys/write.js';
import { union } from '../record.js';
import { worktreeFolderOf } from './tasks.js';

/** Where a worktree stood. It lies among the files that were set aside, until a run has been given them. */
export type WorktreeNote = {
  repo: string;
  /** The name of its folder in the owner's .git/worktrees. */
  registeredAs?: string;
  head?: string;
  /** A merge that was under way. */
  merge?: { theirs: string; files: string[] };
  /** What no commit held. Those that are not there had been deleted. */
  files: string[];
};

export const NOTE = '.intray-worktree.json';
export const LEAVING = '.leaving';

/** Version 0.1.0 deleted these with a worktree too. */
const CACHE = /(^|\/)(node_modules|\.venv|__pycache__|\.(pytest|mypy|ruff)_cache|\.gradle|\.turbo|\.next)\/$/;

/** Found by its name alone, since the paths between the two break when the office or the repository is moved. */
export function registrationOf(owner: Repository, directory: string): string | undefined {
  const name = path.basename(readText(path.join(directory, '.git'))?.trim() ?? '');
  const registration = path.join(owner.gitDirectory, 'worktrees', name);
  return name && path.basename(worktreeOf(registration) ?? '') === path.basename(directory) ? registration : undefined;
}

export function worktreeOf(registration: string): string | undefined {
  const link = readText(path.join(registration, 'gitdir'))?.trim();
  return link && path.dirname(path.resolve(registration, link));
}

/** The branch that the worktree was made for, and the one that it has checked out. Call `mirror.update` first. */
export function branchesOf({ owner, refs }: Mirror, directory: string): { madeFor?: string; current?: string } {
  const registration = registrationOf(owner, directory);
  const branches = [...refs.keys()].flatMap((ref) => /^refs\/owner\/heads\/(.*)/.exec(ref)?.[1] ?? []);
  return {
    madeFor: branches.find((branch) => worktreeFolderOf(branch) === path.basename(directory)),
    current: registration && /^ref: refs\/heads\/(.*)/.exec(readText(path.join(registration, 'HEAD')) ?? '')?.[1],
  };
}

/** The caller makes sure that no run is in it. `finishLeaving` does the rest. */
export async function beginLeaving(mirror: Mirror, repo: Repo, directory: string): Promise<void> {
  const { owner } = mirror;
  const registration = registrationOf(owner, directory);
  const own = { env: { GIT_DIR: registration, GIT_WORK_TREE: directory } };
  const commit = (name: string): Promise<string | undefined> =>
    tryGit(directory, ['rev-parse', '--verify', '--quiet', `${name}^{commit}`], own);
  const { madeFor } = branchesOf(mirror, directory);
  const head = (registration && (await commit('HEAD'))) ?? mirror.refs.get(`refs/owner/heads/${madeFor}`);
  const theirs = registration && (await commit('MERGE_HEAD'));
  const unmerged = theirs && (await git(directory, ['diff-files', '--name-only', '-z', '--diff-filter=U'], own));
  for (const kept of union([], head, theirs)) await keepOnBranch(owner, kept);
  const isHalfMade = registration && readText(path.join(registration, 'locked'))?.trim() === 'initializing';
  const note: WorktreeNote = {
    repo: repo.name,
    registeredAs: registration && path.basename(registration),
    head,
    merge: theirs ? { theirs, files: namesIn(unmerged) } : undefined,
    files: isHalfMade ? [] : await filesNotIn(mirror, directory, head),
  };
  // In place, since a draft that a crash left would pass for the task's work. It is read only after the rename.
  remove(path.join(directory, NOTE));
  await writeSynced(path.join(directory, NOTE), JSON.stringify(note));
  await syncDirectory(directory);
  move(directory, `${directory}.${randomToken(4)}${LEAVING}`);
  await syncDirectory(path.dirname(directory));
}

/** A commit made on a detached HEAD would be lost with its worktree. */
async function keepOnBranch(owner: Repository, commit: string): Promise<void> {
  if (await ownersGit(owner, ['rev-list', '--max-count=1', commit, '--not', '--branches', '--remotes']))
    await ownersGit(owner, ['update-ref', `refs/heads/intray/detached-${shortCommit(commit)}`, commit], {
      mustFinish: true,
    });
}

/** With an index of its own, so that nothing which a run did to the worktree's can hide a file. */
async function filesNotIn({ owner, env }: Mirror, directory: string, head: string | undefined): Promise<string[]> {
  const index = path.join(path.dirname(directory), `.index.${randomToken(4)}`);
  const own = { ...env, ...withSettings({ ...QUIET_SETTINGS, 'core.splitIndex': 'false', 'core.fsmonitor': 'false' }) };
  const options = { env: { ...own, GIT_DIR: owner.gitDirectory, GIT_WORK_TREE: directory, GIT_INDEX_FILE: index } };
  const listed = async (...args: string[]): Promise<string[]> =>
    namesIn(await git(directory, ['ls-files', '-z', '--exclude-standard', ...args], options));
  try {
    await git(directory, ['read-tree', head ?? '--empty'], options);
    const ignored = await listed('--others', '--ignored', '--directory');
    const submodules = (await listed('--stage')).flatMap((line) => /^160000 .*?\t(.*)/s.exec(line)?.[1] ?? []);
    const files = new Set(
      [
        ...(await listed('--modified', '--others')).filter((file) => !submodules.includes(file)),
        ...submodules.filter((file) => list(path.join(directory, file)).length > 0),
        ...ignored.filter((file) => !CACHE.test(file)),
      ].map((file) => file.replace(/\/$/, '')),
    );
    const isInOther = (file: string): boolean =>
      file.includes('/') && (files.has(path.dirname(file)) || isInOther(path.dirname(file)));
    return [...files].filter((file) => file !== NOTE && !isInOther(file)).sort();
  } finally {
    remove(index);
  }
}

/** Frees the worktree's branch, and sets its files aside. A crash may have `tell` called twice, but never not at all. */
export async function finishLeaving(
  workplace: Workplace,
  owner: Repository,
  leaving: string,
  tell: (aside: SetAside) => Promise<void>,
): Promise<void> {
  const directory = path.join(setAsideOf(workplace.layout.root), path.basename(leaving, LEAVING));
  const note = readJson<WorktreeNote>(path.join(leaving, NOTE));
  if (note) {
    const registration = note.registeredAs && path.join(owner.gitDirectory, 'worktrees', note.registeredAs);
    // In a copy of an office, it is still the original's.
    if (registration && !exists(worktreeOf(registration) ?? '')) {
      const modules = path.join(registration, 'modules');
      if (exists(modules)) copyTree(modules, path.join(directory, '_submodules'));
      removeTree(registration);
    }
    for (const file of note.files) moveBetween(leaving, directory, file);
    const aside = setAsideIn(directory, note);
    if (aside.named.length > 0) await tell(aside);
    moveBetween(leaving, directory, NOTE);
  }
  removeScratch(leaving);
}

export function setAsideIn(directory: string, { files }: WorktreeNote): SetAside {
  return { directory, named: files.filter((file) => exists(path.join(directory, file))) };
}
