// Makes the commit that would land, and verifies it in a checkout that no run is ever given.

import { admitLanding } from '../../git/admit.js';
import type { Base } from '../../git/base.js';
import { removedFromBase } from '../../git/base.js';
import { shortCommit } from '../../git/git.js';
import type { Mirror } from '../../git/mirror.js';
import type { Repo } from '../../office/repos.js';
import { checkCommit } from '../../run/checkouts/check.js';
import { confinedLike } from '../../run/checkouts/confinement.js';
import { openMirror } from '../../run/checkouts/mirrors.js';
import { listOfFiles, setLeftoversAside } from '../../run/checkouts/set-aside.js';
import { giveBack, needsSiblings, startAfresh, takeCheckout } from '../../run/checkouts/take.js';
import type { CheckoutUser } from '../../run/checkouts/taken.js';
import { Refusal } from '../../sys/errors.js';
import { parseRef } from '../../task/ref.js';
import { baseToJoin } from '../branches.js';
import type { Change } from '../record.js';

export type RepoCheck = { repo: Repo; commands: string[] };

/** What the request must mend. `toJoin` stands for the base that it was merged with. */
export type Unmergeable = { trouble: string; evidence: string; toJoin: string };

/** A check that cannot run throws, since no model could mend that. */
export async function makeCandidate(
  user: CheckoutUser,
  mirror: Mirror,
  change: Change,
  base: Base,
  checks: RepoCheck[],
): Promise<{ commit: string } | Unmergeable> {
  const { workplace } = user;
  const { tip = '', branch } = change;
  const toJoin = await baseToJoin(workplace, mirror, change, base, tip);
  user.emit({
    type: 'note',
    text: `Merging ${branch} at ${shortCommit(tip)} into ${base.name} at ${shortCommit(base.commit)}`,
  });

  let commit: string | undefined;
  for (const { repo, commands } of checks) {
    // Each name has a folder of its own in the repository.
    const own = repo.path === mirror.owner.path ? mirror : await openMirror(workplace, repo, user.signal);
    const taken = await takeCheckout(await confinedLike(user, change.authors), repo, own, { landing: true });
    try {
      if (!commit) {
        await setLeftoversAside(taken);
        taken.slot.save({ head: toJoin });
        const merged = await taken.checkout.merge(toJoin, tip);
        if (merged.conflicts)
          return {
            trouble: `It conflicts with ${base.name} in ${listOfFiles(merged.conflicts)}.`,
            evidence: '',
            toJoin,
          };
        commit = await commitFor(mirror, change, base, repo, merged.tree);
      }
      const task = parseRef(change.request).id;
      await startAfresh(taken, {
        task,
        branch: base.name,
        commit,
        base,
        mayPush: false,
        needsSiblings: needsSiblings(repo, undefined),
      });
      await admitLanding(taken.checkout, base.commit, tip);
      const failure = await checkCommit(taken, commands);
      user.signal.throwIfAborted();
      if (failure?.cannotRun) throw new Refusal(`Its check could not run. ${failure.cause} See: intray logs ${task}`);
      if (failure)
        return {
          trouble: `Merged with ${base.name}, it does not pass. ${failure.cause}`,
          evidence: failure.evidence,
          toJoin,
        };
    } finally {
      giveBack(taken);
    }
  }
  return { commit: commit ?? '' };
}

async function commitFor(
  mirror: Mirror,
  { tip = '', branch, title, request }: Change,
  base: Base,
  repo: Repo,
  tree: string,
): Promise<string> {
  // As a parent, the branch would bring back the commits that a force-push took out of the base.
  const isSquash = repo.merge === 'squash' || (await removedFromBase(mirror, base.commit, tip)).length > 0;
  const message = `${isSquash ? title : `Merge ${branch}: ${title}`}\n\nIntray-Request: ${parseRef(request).id}`;
  return mirror.makeCommit(tree, isSquash ? [base.commit] : [base.commit, tip], message, true);
}
