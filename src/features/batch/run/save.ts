// What a run leaves behind is committed on the entry's branch, so that it neither vanishes nor blocks the next.
import { commitOf, currentBranch, git, tryGit } from '../../../git/git.js';
import type { Issue } from '../issue-link.js';
import { type Checkout, resetIndex, tipOf, uncommitted } from './checkout.js';

const STAND_IN = { NAME: 'intray', EMAIL: 'intray@localhost' };

/** Gives the branch, if anything had to be saved. `baseBefore` is where the default branch stood before the run. */
export async function saveLeftovers(
  checkout: Checkout,
  issue: Issue,
  baseBefore: string | undefined,
): Promise<string | undefined> {
  const { root, base, queueFile } = checkout;
  const { dirt, spared } = await uncommitted(checkout);
  const current = await currentBranch(root);
  const isOwnBranch = current !== undefined && current !== base;
  const elsewhere = current ? ['--remotes', ...(baseBefore ? [baseBefore] : [])] : ['--remotes', '--branches'];
  const hasStrayCommits = !isOwnBranch && (await hasCommitsBeyond(checkout, 'HEAD', elsewhere));
  // Git would not switch branches in the middle of these. Quitting them keeps the files as they are.
  for (const command of ['rebase', 'am', 'cherry-pick', 'merge']) await tryGit(root, [command, '--quit']);
  if (dirt.length === 0 && !hasStrayCommits) return undefined;

  await git(root, ['add', '--all']);
  await resetIndex(checkout, 'HEAD', [...spared, ...(queueFile ? [queueFile] : [])]);
  const branch = isOwnBranch ? current : await freeName(checkout, `forge-queue/${issue.slug}`);
  if (!isOwnBranch) await git(root, ['switch', '--quiet', '--create', branch]);
  if (dirt.length > 0) await commit(root, `Save unfinished work on ${issue.url}`);
  if (hasStrayCommits && current && baseBefore) await git(root, ['branch', '--force', base, baseBefore]);
  return branch;
}

/** Forge writes `completed` before its last push, so a push that failed shows only here. */
export async function isUnpushed(checkout: Checkout, branch: string): Promise<boolean> {
  const tip = await tipOf(checkout, branch);
  return tip !== undefined && hasCommitsBeyond(checkout, tip, ['--remotes']);
}

async function hasCommitsBeyond({ root }: Checkout, tip: string, others: string[]): Promise<boolean> {
  return (await git(root, ['rev-list', '--max-count=1', tip, '--not', ...others])) !== '';
}

async function freeName(checkout: Checkout, wanted: string): Promise<string> {
  for (let count = 1; ; count++) {
    const name = count === 1 ? wanted : `${wanted}-${count}`;
    if (!(await tipOf(checkout, name))) return name;
  }
}

/** By plumbing, so that no hook, signing prompt or missing name can stand in the way. */
async function commit(root: string, message: string): Promise<void> {
  const isKnown = (await tryGit(root, ['var', 'GIT_COMMITTER_IDENT'])) !== undefined;
  const standIn = ['AUTHOR', 'COMMITTER'].flatMap((who) =>
    Object.entries(STAND_IN).map(([part, value]) => [`GIT_${who}_${part}`, value]),
  );
  const env = isKnown ? {} : Object.fromEntries(standIn);
  const [tree, parent = ''] = [await git(root, ['write-tree']), await commitOf(root, 'HEAD')];
  const made = await git(root, ['commit-tree', '--no-gpg-sign', '-p', parent, '-m', message, tree], { env });
  await git(root, ['update-ref', '-m', message, 'HEAD', made, parent], { env });
}
