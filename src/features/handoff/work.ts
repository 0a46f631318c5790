// Where the work on a handoff was left: to check it, and so that a preflight downstream can tell whether the checkout
// has it yet.
import path from 'node:path';
import { git } from '../../git/git.js';
import { readBytes, stat } from '../../sys/read.js';
import type { Receipt } from './receipt.js';
import type { Party } from './repos.js';
import { differingFiles, looseResults } from './results.js';

/** `directory` is the repository's `path` in the checkout or a worktree. `commit` is absent if there is none at all. */
export type Work = { directory: string; commit?: string; branch?: string };

/** A few are enough to tell that the work has not arrived. */
const MOST_MOVED = 20;
const LARGEST_COMPARED_BYTES = 64 * 1024 * 1024;

/** The top of the work's own tree, if it has results. A fresh worktree has none, and then the checkout's stand. */
export async function resultsHomeOf({ directory }: Work, party: Party): Promise<string | undefined> {
  const results = await looseResults(directory, party.results);
  return results.length > 0 ? git(directory, ['rev-parse', '--show-toplevel']) : undefined;
}

/** No merge brings what lies in a worktree uncommitted or ignored. */
export async function workLeftIn(directory: string, party: Party): Promise<Pick<Receipt, 'moved' | 'left_in'>> {
  const results = (await looseResults(directory, party.results)).map((file) => path.relative(directory, file));
  const made = new Set([...results, ...(await differingFiles(directory, 'HEAD'))]);
  const left = [...made].filter((file) => !isSame(path.join(directory, file), path.join(party.path, file)));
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
