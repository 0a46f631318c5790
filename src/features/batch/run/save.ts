// What a run leaves behind is committed on the entry's branch, so that it neither vanishes nor blocks the next.
import { commitOf, currentBranch, git, tryGit } from '../../../git/git.js';
import type { Issue } from '../issue-link.js';
import { type Checkout, resetIndex, tipOf, uncommitted } from './checkout.js';

/** For a user whose git has no name or address set. */
const FALLBACK_AUTHOR = {
  GIT_AUTHOR_NAME: 'intray',
  GIT_AUTHOR_EMAIL: 'intray@localhost',
  GIT_COMMITTER_NAME: 'intray',
  GIT_COMMITTER_EMAIL: 'intray@localhost',
};

/** Gives the branch, if anything had to be saved. `baseBefore` is where the default branch stood before the run. */
export async function saveLeftovers(
  checkout: Checkout,
  issue: Issue,
  baseBefore: string | undefined,
): Promise<string | undefined> {
  const { root, base, queueFile } = checkout;
  const { changed, leftAlone } = await uncommitted(checkout);
  const current = await currentBranch(root);
  const isOwnBranch = current !== undefined && current !== base;
  const elsewhere = current ? ['--remotes', ...(baseBefore ? [baseBefore] : [])] : ['--remotes', '--branches'];
  const hasStrayCommits = !isOwnBranch && (await hasCommitsBeyond(checkout, 'HEAD', elsewhere));
  // Git would not switch branches in the middle of these. Quitting them keeps the files as they are.
  for (const command of ['rebase', 'am', 'cherry-pick', 'merge']) await tryGit(root, [command, '--quit']);
  if (changed.length === 0 && !hasStrayCommits) return undefined;

  await git(root, ['add', '--all']);
  await resetIndex(checkout, 'HEAD', [...leftAlone, ...(queueFile ? [queueFile] : [])]);
  const branch = isOwnBranch ? current : await freeName(checkout, `forge-queue/${issue.slug}`);
  if (!isOwnBranch) await git(root, ['switch', '--quiet', '--create', branch]);
  if (changed.length > 0) await commit(root, `Save unfinished work on ${issue.url}`);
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
  const env = (await tryGit(root, ['var', 'GIT_COMMITTER_IDENT'])) === undefined ? FALLBACK_AUTHOR : {};
  const [tree, parent = ''] = [await git(root, ['write-tree']), await commitOf(root, 'HEAD')];
  const made = await git(root, ['commit-tree', '--no-gpg-sign', '-p', parent, '-m', message, tree], { env });
  await git(root, ['update-ref', '-m', message, 'HEAD', made, parent], { env });
}
