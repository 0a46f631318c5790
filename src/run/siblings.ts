// A task works in a worktree under work/, where `../library` would lead nowhere, and so would the repository's commands.
import path from 'node:path';
import { tryGit } from '../git/git.js';
import type { Repo } from '../office/repos.js';
import { tolerating } from '../sys/errors.js';
import { link } from '../sys/scratch.js';
import type { Task } from '../task/task.js';

/** A link leads to a person's real checkout, so it is made only where they have said that the repositories work together. */
export function needsSiblings(repo: Repo, task: Task): boolean {
  return [repo.data.depends_on ?? []].flat().length > 0 || task.data.handoff !== undefined;
}

/** In `home`, which holds the worktrees of `repo`, links those of `listed` that lie beside its checkout. */
export async function linkSiblings(home: string, repo: Repo, listed: Repo[]): Promise<void> {
  const up = listed.length > 1 ? await tryGit(repo.path, ['rev-parse', '--show-cdup']) : undefined;
  if (up === undefined) return;
  const top = path.resolve(repo.path, up);
  const parent = path.dirname(top);
  for (const name of new Set(listed.map((other) => path.relative(parent, other.path).split('/')[0] ?? ''))) {
    if (['', '..', path.basename(top)].includes(name)) continue;
    // Another daemon has just made it, or a run has left a folder of that name, which is not ours to delete.
    tolerating(['EEXIST', 'EINVAL'], () => link(path.join(parent, name), path.join(home, name)));
  }
}
