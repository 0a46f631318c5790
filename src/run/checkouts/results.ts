// A repository's `results`: files that git ignores, but that matter. A handoff's closing check compares them.

import path from 'node:path';
import { namesIn } from '../../git/git.js';
import type { Repo } from '../../office/repos.js';
import type { TakenCheckout } from './taken.js';
export function resultPatternsOf(repo: Repo): string[] {
  return [repo.data.results ?? []].flat().filter((pattern) => typeof pattern === 'string');
}

/** Both of git's readings: in a plain pathspec `*` crosses folders, and in a glob `**` may match no folder at all. */
export function pathspecsOf(pattern: string): string[] {
  return [pattern, `:(glob)${pattern}`];
}

/** Those that no commit holds, whether the run made them, or `setup` or `verify` did. */
export async function resultsIn({ repo, checkout }: TakenCheckout): Promise<string[]> {
  const specs = resultPatternsOf(repo).flatMap((one) =>
    pathspecsOf(path.posix.join(checkout.mirror.owner.prefix, one)),
  );
  return specs.length > 0 ? namesIn(await checkout.git(['ls-files', '-z', '--others', '--', ...specs])) : [];
}
