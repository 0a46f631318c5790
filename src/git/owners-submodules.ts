// The daemon fetches a submodule with the owner's files and logins. So a confined run may move one, but not say where one
// comes from: a name, a path or an address could lead to any repository that is hidden from it.

import { oneLine } from '../sys/text.js';
import type { Mirror } from './mirror.js';
import type { Submodule } from './submodule-mirror.js';
import { declaredIn, gitmodulesIn } from './submodule-mirror.js';

/** `name` is what to call it in a message. */
export type Source = { name: string; text: string };

export const sourceOf = ({ name, path, url }: Submodule): Source => ({
  name: oneLine(path),
  text: JSON.stringify([name, path, url]),
});

/** Lines of .gitmodules that no folder uses count too, since a merge could bring the folder. */
export async function sourcesIn(mirror: Mirror, commit: string): Promise<Source[]> {
  const git = mirror.git.bind(mirror);
  const [declared, settings] = await Promise.all([declaredIn(git, commit), gitmodulesIn(git, commit)]);
  const lines = [...settings].filter(([key]) => /\.(path|url)$/.test(key));
  return [...declared.map(sourceOf), ...lines.map((line) => ({ name: oneLine(line[1]), text: JSON.stringify(line) }))];
}

/** The first that neither `known` nor a base or branch of the mirror has. No confined run's gets into those. */
export async function firstNewSource(
  mirror: Mirror,
  sources: Source[],
  known: string | undefined,
): Promise<Source | undefined> {
  const tips = [...mirror.refs].flatMap(([ref, commit]) => (/^refs\/(bases|heads)\//.test(ref) ? commit : []));
  let left = sources;
  for (const commit of new Set([...(known ? [known] : []), ...tips])) {
    if (left.length === 0) break;
    const had = new Set((await sourcesIn(mirror, commit)).map(({ text }) => text));
    left = left.filter(({ text }) => !had.has(text));
  }
  return left[0];
}
