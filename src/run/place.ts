// Where a task's work is done.

import path from 'node:path';
import { git, listWorktrees, tryGit } from '../git/git.js';
import type { Office } from '../office/office.js';
import { resolveFrom } from '../office/paths.js';
import type { Repo } from '../office/repos.js';
import type { Role } from '../office/role.js';
import { digest } from '../sys/random.js';
import { exists } from '../sys/read.js';
import { makeDirectory, writeVolatile } from '../sys/write.js';
import { isPlainId } from '../task/name.js';
import type { TaskRef } from '../task/ref.js';
import type { Task } from '../task/task.js';

export function repoOf(office: Office, task: Task): Repo | undefined {
  const name = office.repoNameOf(task);
  return name === undefined ? undefined : office.repos.get(name);
}

/** For a task with no repository. */
export function workdirOf(office: Office, role: Role): string {
  return role.workdir ? resolveFrom(office.root, role.workdir) : underWork(office, role.name);
}

/** Where work that no runner did is most likely to be: the caller's own checkout, or the one that has its branch. */
export async function directoryOfManualWork(office: Office, role: Role | undefined, task: Task): Promise<string> {
  const repo = repoOf(office, task);
  if (!repo) return role?.workdir ? workdirOf(office, role) : process.cwd();
  const [prefix, here] = await Promise.all([
    git(repo.path, ['rev-parse', '--show-prefix']),
    tryGit('.', ['rev-parse', '--show-toplevel']),
  ]);
  const checkouts = await listWorktrees(repo.path);
  const checkout =
    checkouts.find(({ directory }) => directory === here) ??
    checkouts.find(({ branch }) => branch && branch === task.header.branch);
  return checkout ? path.resolve(checkout.directory, prefix) : repo.path;
}

/** Two tasks may share a plain id, but never a branch. */
export function ownBranchOf({ id, name = id }: TaskRef): string {
  return `intray/${id}${isPlainId(id) ? `-${digest(name, 4)}` : ''}`;
}

export function underWork({ root }: Office, ...parts: string[]): string {
  const directory = path.join(root, 'work', ...parts);
  if (!exists(directory)) {
    makeDirectory(directory);
    // Not a bare `*`: search tools read this file too, and would then find nothing in the folders below.
    const ignoreFile = path.join(root, 'work', '.gitignore');
    if (!exists(ignoreFile)) writeVolatile(ignoreFile, '/*\n');
  }
  return directory;
}
