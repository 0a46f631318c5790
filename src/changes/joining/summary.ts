// What a report says of a task's branch.
import type { Base } from '../../git/base.js';
import { unpushedCount } from '../../git/base.js';
import { diffstatOf } from '../../git/diff.js';
import { shortCommit } from '../../git/git.js';
import { type Mirror, refOf } from '../../git/mirror.js';
import { paragraphs, plural } from '../../sys/text.js';
import { fenced } from '../../task/format/body.js';
import type { BranchPlan } from '../plan.js';
import type { Change } from '../record.js';
import { openChange } from '../record.js';

const MOST_FILES = 20;

/** Undefined if the branch has no commit of its own. A request's also gives the diffstat, and how to go on. */
export async function branchNote({
  workplace,
  mirror,
  branch,
  above,
  key,
  repo,
}: BranchPlan): Promise<string | undefined> {
  const [tip, change] = [mirror.tipOf(branch), openChange(workplace.layout, key)];
  if (!tip || !change) return undefined;
  const isPublished = mirror.refs.get(refOf('published', branch)) === tip;
  const head = `Branch: \`${branch}\` at ${shortCommit(tip)}`;
  const behind =
    !isPublished &&
    `Your own \`${branch}\` is not there yet${change.unpublished ? `, since ${change.unpublished}` : ''}.`;
  if (above.length > 0 || !change.from) return paragraphs(head, behind);
  const { stat } = await diffstatOf(mirror, change.from, tip, MOST_FILES);
  return paragraphs(`${head} in ${repo.name}, against \`${change.base}\``, stat && fenced(stat), behind);
}

/** For a manager's prompt, and for the request's report. */
export function leftOutNotes(change: Change | undefined): string[] {
  return Object.entries(change?.leftOut ?? {}).map(
    ([id, { cause }]) => `The work of ${id} is not on the branch. ${cause}`,
  );
}

export async function unpushedNote(mirror: Mirror, base: Base): Promise<string | undefined> {
  const count = await unpushedCount(mirror, base);
  return count > 0
    ? `The work started from origin's \`${base.name}\`. Your own has ${plural(count, 'commit')} that it lacks.`
    : undefined;
}
