// While a batch runs, git is told to overlook the queue file and other entries' workspaces. An agent's
// `git add -A`, `git stash` or `git reset --hard` then neither commits nor reverts them.
import path from 'node:path';
import { git, tryGit } from '../../../git/git.js';
import { readText } from '../../../sys/read.js';
import { writeDurably } from '../../../sys/write.js';
import { workspaceNames } from '../forge/workspace.js';
import type { Checkout } from './checkout.js';

export async function raiseShield(checkout: Checkout, ownWorkspace?: string): Promise<void> {
  const { root, specs, queueFile } = checkout;
  const workspaces = workspaceNames(path.join(root, specs)).filter((name) => name !== ownWorkspace);
  await exclude(checkout, [...(queueFile ? [queueFile] : []), ...workspaces.map((name) => `${specs}/${name}/`)]);
  // This fails if the file is untracked, and then the exclusion is enough.
  if (queueFile) await tryGit(root, ['update-index', '--skip-worktree', '--', queueFile]);
}

/** Also clears what a batch that was killed left behind. */
export async function lowerShield(checkout: Checkout): Promise<void> {
  const { root, queueFile } = checkout;
  await exclude(checkout, []);
  if (queueFile) await tryGit(root, ['update-index', '--no-skip-worktree', '--', queueFile]);
}

/** Work trees share one exclude file, so each has a block of its own. */
async function exclude({ root }: Checkout, paths: string[]): Promise<void> {
  const file = path.resolve(root, await git(root, ['rev-parse', '--git-path', 'info/exclude']));
  const [begin, end] = [`# While "intray batch run" works in ${root}:\n`, '# End of "intray batch run".\n'];
  const before = readText(file) ?? '';
  const [head = '', rest = ''] = before.split(begin);
  const others = head + (rest.includes(end) ? rest.slice(rest.indexOf(end) + end.length) : rest);
  const patterns = paths.map((one) => `/${one.replaceAll(/[\\*?[ ]/g, '\\$&')}\n`).join('');
  const after = patterns ? `${others.replace(/(?<=[^\n])$/, '\n')}${begin}${patterns}${end}` : others;
  if (after !== before) await writeDurably(file, after);
}
