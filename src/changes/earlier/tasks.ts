// What a task's keys tell of its runs under version 0.1.0.

import path from 'node:path';
import { isOfficeBranch } from '../../git/mirror.js';
import { digest } from '../../sys/random.js';
import { cutToBytes } from '../../sys/text.js';
import type { Task } from '../../task/task.js';

export function worktreeFolderOf(branch: string): string {
  return `${cutToBytes(branch.replace(/^intray\//, '').replaceAll(/[^\w.-]+/g, '-'), 40)}-${digest(branch, 4)}`;
}

/** Whether all the runs of this tree of tasks were in worktrees. */
export function isFromWorktrees(tree: Task[]): boolean {
  return tree.some(({ header }) => header.worktree) && !tree.some(({ header }) => header.checkout || header.commit);
}

/** As against one that a run made for itself, in the worktree of another. */
export function ranOnNamedBranch({ header: { branch, worktree } }: Task): boolean {
  return !!branch && !isOfficeBranch(branch) && path.basename(worktree ?? '') === worktreeFolderOf(branch);
}
