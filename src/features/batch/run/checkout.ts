// The git checkout that a batch works in. Nothing here writes the queue file, whatever the commits hold.
import path from 'node:path';
import { commitOf, currentBranch, defaultBranch, git, isAncestor, tryGit } from '../../../git/git.js';
import { MINUTE, withTimeLimit } from '../../../sys/clock.js';
import { messageOf, Refusal, UsageError } from '../../../sys/errors.js';
import type { QueuePaths } from '../paths.js';

export type Checkout = {
  root: string;
  gitDirectory: string;
  /** The default branch. */
  base: string;
  /** Relative to the root, as is `queueFile`, which is undefined if it lies outside. */
  specs: string;
  queueFile: string | undefined;
};

const FETCH_TIMEOUT_MS = 5 * MINUTE;

export async function openCheckout(paths: QueuePaths): Promise<Checkout> {
  const project = path.dirname(paths.specs);
  const answer = await git(project, ['rev-parse', '--show-toplevel', '--absolute-git-dir']).catch((error) => {
    throw new UsageError(`A batch runs in a git repository. ${messageOf(error)}`);
  });
  const [root = '', gitDirectory = ''] = answer.split('\n');
  const base = await defaultBranch(root);
  if (!base || !(await commitOf(root, 'HEAD')))
    throw new UsageError(`${root} has no branch to start from. Commit first.`);
  const file = path.relative(root, paths.file);
  const queueFile = file.startsWith('../') ? undefined : file;
  return { root, gitDirectory, base, specs: path.relative(root, paths.specs), queueFile };
}

/** Back to the default branch, brought up to date. A remote that cannot be reached is only a warning. */
export async function startAfresh(
  checkout: Checkout,
  warn: (text: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const { root, base } = checkout;
  await switchTo(checkout, base);
  const upstream = await tryGit(root, ['rev-parse', '--symbolic-full-name', `${base}@{upstream}`]);
  if (!upstream) return;
  const { value: failure, timedOut } = await withTimeLimit(FETCH_TIMEOUT_MS, signal, (limited) =>
    git(root, ['fetch', '--quiet'], { signal: limited }).then(() => undefined, messageOf),
  );
  if (failure && !signal.aborted)
    warn(`${base} could not be pulled${timedOut ? ' in time' : ''}, and is used as it is. ${failure}`);
  const isAllPushed = await isAncestor(root, 'HEAD', upstream);
  if (await isAncestor(root, upstream, 'HEAD')) {
    if (!isAllPushed) warn(`${base} has commits that are not pushed, and the pull request will hold them too.`);
    return;
  }
  if (!isAllPushed)
    throw new Refusal(`${base} and its remote have diverged. Merge or rebase, then run the batch again.`);
  await keepingQueueFile(checkout, upstream, ['merge', '--quiet', '--ff-only', '--no-autostash', upstream]);
}

/** Refused if there are uncommitted changes: they would end up in an entry's pull request. */
export async function switchTo(checkout: Checkout, branch: string): Promise<void> {
  const { root } = checkout;
  const { changed } = await uncommitted(checkout);
  if (changed.length > 0) {
    const shown = `${changed.slice(0, 5).join(', ')}${changed.length > 5 ? ` and ${changed.length - 5} more` : ''}`;
    throw new Refusal(
      `${root} has uncommitted changes: ${shown}. Commit, stash or ignore them, then run the batch again.`,
    );
  }
  if ((await currentBranch(root)) === branch) return;
  const target = (await tipOf(checkout, branch)) ?? `refs/remotes/origin/${branch}`;
  await keepingQueueFile(checkout, target, ['switch', '--quiet', branch]);
}

/** Uncommitted paths. The queue file and untracked files in .specs are `leftAlone`, and the rest are `changed`. */
export async function uncommitted(checkout: Checkout): Promise<Record<'changed' | 'leftAlone', string[]>> {
  const { root, specs, queueFile } = checkout;
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=all'];
  const [changed, leftAlone]: [string[], string[]] = [[], []];
  for (const line of (await git(root, args)).split('\0').filter(Boolean)) {
    const file = line.slice(3);
    (file === queueFile || line.startsWith(`?? ${specs}/`) ? leftAlone : changed).push(file);
  }
  return { changed, leftAlone };
}

/** Undefined if there is no such local branch. A name that git would take for an option is none. */
export async function tipOf({ root }: Checkout, branch: string | undefined): Promise<string | undefined> {
  return branch && !branch.startsWith('-') ? commitOf(root, `refs/heads/${branch}`) : undefined;
}

/** Sets the index, and only that, to what `commit` holds at these paths. */
export async function resetIndex({ root }: Checkout, commit: string, paths: string[]): Promise<void> {
  if (paths.length > 0)
    await git(root, ['reset', '--quiet', commit, '--', ...paths], { env: { GIT_LITERAL_PATHSPECS: '1' } });
}

/** Git leaves a file alone when the index already holds it as the target commit does. */
async function keepingQueueFile(checkout: Checkout, target: string, command: string[]): Promise<void> {
  const paths = checkout.queueFile ? [checkout.queueFile] : [];
  await resetIndex(checkout, target, paths);
  await git(checkout.root, command).catch(async (error) => {
    await resetIndex(checkout, 'HEAD', paths);
    throw error;
  });
}
