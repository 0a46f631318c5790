// Files that no commit holds: a repository's `results`, and work in progress.
import path from 'node:path';
import { tryGit } from '../../git/git.js';
import { isJunk } from './junk.js';

/** Plainly, a star crosses folders; as a glob, a double star may also be no folder at all. */
export function pathspecsOf(pattern: string): string[] {
  return [pattern, `:(glob)${pattern}`];
}

/** Those that no commit holds, as absolute paths. None if the directory is gone. */
export async function looseResults(directory: string, patterns: string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  const listed = await tryGit(directory, ['ls-files', '-z', '--others', '--', ...patterns.flatMap(pathspecsOf)]);
  return namesIn(listed ?? '')
    .filter((file) => !isJunk(file))
    .map((file) => path.join(directory, file));
}

/** Those that are not as in `commit`, or are new and not ignored, relative to `directory`. */
export async function differingFiles(directory: string, commit: string): Promise<string[]> {
  const lists = await Promise.all([
    tryGit(directory, ['ls-files', '-z', '--modified', '--others', '--exclude-standard']),
    tryGit(directory, ['diff-index', '-z', '--cached', '--name-only', '--relative', commit, '--']),
  ]);
  return [...new Set(lists.flatMap((listed) => namesIn(listed ?? '')))].filter((file) => !isJunk(file)).sort();
}

export function namesIn(output: string): string[] {
  return output.split('\0').filter(Boolean);
}
