// Whether a repository's checkout has the work of a commit.

import { closedChanges } from '../../changes/record.js';
import type { Workplace } from '../../engine/workplace.js';
import { commitThatHolds } from '../../git/diff.js';
import { commitOf, isAncestor } from '../../git/git.js';
import type { Mirror } from '../../git/mirror.js';
import { openMirror } from '../../run/checkouts/mirrors.js';
import type { HandoffRepo } from './repos.js';

/** It may have been merged or squashed, by intray or by the owner. */
export async function checkoutHas(workplace: Workplace, repo: HandoffRepo, revision: string): Promise<boolean> {
  const known = await commitOf(repo.path, revision);
  if (known && (await isAncestor(repo.path, known, 'HEAD'))) return true;
  const mirror = await openMirror(workplace, repo);
  const [commit, head] = [await inMirror(mirror, revision), await inMirror(mirror, 'HEAD')];
  if (!commit || !head) return false;
  // Later commits of its branch may have changed its lines again, and then only the record shows where it went.
  const merged = closedChanges(workplace.layout).filter(
    (one) => one.mirror === mirror.name && one.closed?.commit && one.tip,
  );
  const input = merged.map(({ tip }) => `${tip}\n`).join('');
  const later = await mirror.git(['rev-list', '--ignore-missing', '--ancestry-path', `^${commit}`, '--stdin'], {
    input,
  });
  for (const { tip = '', closed } of merged) {
    if ((tip === commit || later.includes(tip)) && (await mirror.contains(head, closed?.commit ?? ''))) return true;
  }
  const from = await mirror.ask(['merge-base', head, commit]);
  return !!from && !!(await commitThatHolds(mirror, head, commit, from));
}

/** The commit that the owner's repository calls `revision`, or one that only the office has yet. The mirror then has it. */
export async function inMirror(mirror: Mirror, revision: string): Promise<string | undefined> {
  const theirs = await commitOf(mirror.owner.path, revision);
  if (!theirs && !/^[\da-f]{7,64}$/.test(revision)) return undefined;
  const ours = await mirror.ask(['rev-parse', '--verify', '--quiet', `${theirs ?? revision}^{commit}`]);
  if (theirs && !ours)
    await mirror.git(['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', mirror.owner.top, theirs]);
  return theirs ?? ours;
}
