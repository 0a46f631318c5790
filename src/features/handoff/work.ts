// Where the work on a handoff was left, and which of its files no commit holds: a repository's `results`, and
// uncommitted changes. A preflight downstream needs that to tell whether the checkout has the work yet.

import fs from 'node:fs';
import path from 'node:path';
import { namesIn, tryGit } from '../../git/git.js';
import { locateRepository } from '../../git/repository.js';
import { pathspecsOf } from '../../run/checkouts/results.js';
import { readBytes, stat } from '../../sys/read.js';
import type { Environment } from '../../sys/secrets/variables.js';
import { isJunk } from './paths.js';
import type { Receipt } from './receipt.js';
import type { HandoffRepo } from './repos.js';

/**
 * `directory` is the repository's `path` in the checkout, in a worktree, or among the files that a task's run left, which
 * are no repository. `commit` is absent if there is none at all.
 */
export type FinishedWork = { directory: string; isSetAside?: boolean; commit?: string; branch?: string };

/** A few are enough to tell that the work has not arrived. */
const MOST_MOVED = 20;
const LARGEST_COMPARED_BYTES = 64 * 1024 * 1024;

/** The top of the work's own tree, if it has results. A fresh one has none, and then the checkout's stand. */
export async function resultsHomeOf(work: FinishedWork, repo: HandoffRepo): Promise<string | undefined> {
  const { top, results } = await resultsOf(work, repo);
  return results.length > 0 ? top : undefined;
}

async function resultsOf(
  { directory, isSetAside }: FinishedWork,
  repo: HandoffRepo,
): Promise<{ top?: string; results: string[] }> {
  if (!stat(directory)) return { results: [] };
  const { gitDirectory, prefix } = await locateRepository(repo.path);
  const top = path.resolve(fs.realpathSync(directory), prefix.replaceAll(/[^/]+/g, '..'));
  // A run may have left a link in the place of the repository's folder.
  const named = path.resolve(directory, prefix.replaceAll(/[^/]+/g, '..'));
  if (isSetAside && fs.realpathSync(directory) !== path.resolve(fs.realpathSync(named), prefix)) return { results: [] };
  // With no index, git takes every file there for one that no commit holds.
  const env = { GIT_DIR: gitDirectory, GIT_WORK_TREE: top, GIT_INDEX_FILE: path.join(top, '.git/no index') };
  return { top, results: await looseResults(directory, repo.results, isSetAside ? env : undefined) };
}

/** A run's work has all been committed. */
export async function uncommittedIn({ directory, isSetAside }: FinishedWork): Promise<string[]> {
  return isSetAside ? [] : differingFiles(directory, 'HEAD');
}

/** The results and uncommitted files of the work that the checkout lacks. No merge will bring them. */
export async function workLeftIn(work: FinishedWork, repo: HandoffRepo): Promise<Pick<Receipt, 'moved' | 'left_in'>> {
  const { directory } = work;
  const results = (await resultsOf(work, repo)).results.map((file) => path.relative(directory, file));
  const made = new Set([...results, ...(await uncommittedIn(work))]);
  const left = [...made].filter((file) => !isSame(path.join(directory, file), path.join(repo.path, file)));
  if (left.length === 0) return { moved: undefined, left_in: undefined };
  return { moved: left.slice(0, MOST_MOVED), left_in: directory };
}

function isSame(one: string, other: string): boolean {
  const [a, b] = [stat(one), stat(other)];
  if (!a || !b) return a === b;
  if (a.ino === b.ino && a.dev === b.dev) return true;
  if (!a.isFile() || !b.isFile() || a.size !== b.size || a.size > LARGEST_COMPARED_BYTES) return false;
  return readBytes(one)?.equals(readBytes(other) ?? Buffer.alloc(0)) ?? false;
}

/** Result files that no commit holds, as absolute paths. None if the directory is gone. */
export async function looseResults(directory: string, patterns: string[], env?: Environment): Promise<string[]> {
  if (patterns.length === 0) return [];
  const listed = await tryGit(directory, ['ls-files', '-z', '--others', '--', ...patterns.flatMap(pathspecsOf)], {
    env,
  });
  return namesIn(listed ?? '')
    .filter((file) => !isJunk(file))
    .map((file) => path.join(directory, file));
}

/** Files that are not as in `commit`, or are new and not ignored, relative to `directory`. */
export async function differingFiles(
  directory: string,
  commit: string,
  ask = (args: string[]): Promise<string | undefined> => tryGit(directory, args),
): Promise<string[]> {
  const lists = await Promise.all([
    ask(['ls-files', '-z', '--modified', '--others', '--exclude-standard']),
    ask(['diff-index', '-z', '--cached', '--name-only', '--relative', commit, '--']),
  ]);
  return [...new Set(lists.flatMap((listed) => namesIn(listed ?? '')))].filter((file) => !isJunk(file)).sort();
}
