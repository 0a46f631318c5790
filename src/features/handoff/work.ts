// Where the work on a handoff was left, and which of its files no commit holds: a repository's `results`, and
// uncommitted changes. A preflight downstream needs that to tell whether the checkout has the work yet.

import path from 'node:path';
import { git, namesIn, tryGit } from '../../git/git.js';
import { readBytes, stat } from '../../sys/read.js';
import { isJunk } from './paths.js';
import type { Receipt } from './receipt.js';
import type { HandoffRepo } from './repos.js';

/** `directory` is the repository's `path` in the checkout or a worktree. `commit` is absent if there is none at all. */
export type FinishedWork = { directory: string; commit?: string; branch?: string };

/** A few are enough to tell that the work has not arrived. */
const MOST_MOVED = 20;
const LARGEST_COMPARED_BYTES = 64 * 1024 * 1024;

/** The top of the work's own tree, if it has results. A fresh worktree has none, and then the checkout's stand. */
export async function resultsHomeOf({ directory }: FinishedWork, repo: HandoffRepo): Promise<string | undefined> {
  const results = await looseResults(directory, repo.results);
  return results.length > 0 ? git(directory, ['rev-parse', '--show-toplevel']) : undefined;
}

/** The uncommitted or ignored files of a worktree that the checkout lacks. No merge will bring them. */
export async function workLeftIn(directory: string, repo: HandoffRepo): Promise<Pick<Receipt, 'moved' | 'left_in'>> {
  const results = (await looseResults(directory, repo.results)).map((file) => path.relative(directory, file));
  const made = new Set([...results, ...(await differingFiles(directory, 'HEAD'))]);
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

/** Both of git's readings: in a plain pathspec `*` crosses folders, and in a glob `**` may match no folder at all. */
export function pathspecsOf(pattern: string): string[] {
  return [pattern, `:(glob)${pattern}`];
}

/** Result files that no commit holds, as absolute paths. None if the directory is gone. */
export async function looseResults(directory: string, patterns: string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  const listed = await tryGit(directory, ['ls-files', '-z', '--others', '--', ...patterns.flatMap(pathspecsOf)]);
  return namesIn(listed ?? '')
    .filter((file) => !isJunk(file))
    .map((file) => path.join(directory, file));
}

/** Files that are not as in `commit`, or are new and not ignored, relative to `directory`. */
export async function differingFiles(directory: string, commit: string): Promise<string[]> {
  const lists = await Promise.all([
    tryGit(directory, ['ls-files', '-z', '--modified', '--others', '--exclude-standard']),
    tryGit(directory, ['diff-index', '-z', '--cached', '--name-only', '--relative', commit, '--']),
  ]);
  return [...new Set(lists.flatMap((listed) => namesIn(listed ?? '')))].filter((file) => !isJunk(file)).sort();
}
