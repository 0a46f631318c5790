// While a batch runs, git is told to overlook the queue file and other entries' workspaces. An agent's
// `git add -A`, `git stash` or `git reset --hard` then neither commits nor reverts them.
import path from 'node:path';
import { git, tryGit } from '../../../git/git.js';
import { Refusal } from '../../../sys/errors.js';
import { digest } from '../../../sys/random.js';
import { exists, readBytes, readText } from '../../../sys/read.js';
import { shellQuote } from '../../../sys/text.js';
import { remove, writeDurably } from '../../../sys/write.js';
import { isAnotherBatchRunning } from '../forge/set-aside.js';
import { workspaceNames } from '../forge/workspace.js';
import type { Batch } from './batch.js';
import type { Checkout } from './checkout.js';

export async function excludeFromGit(checkout: Checkout, ownWorkspace?: string): Promise<void> {
  const { root, specs, queueFile } = checkout;
  const workspaces = workspaceNames(path.join(root, specs)).filter((name) => name !== ownWorkspace);
  const folders = workspaces.map((name) => `${specs}/${name}/`);
  await writeExclusions(checkout, queueFile ? [queueFile, ...folders] : folders);
  // This fails if the file is untracked, and then the exclusion is enough.
  if (queueFile) await tryGit(root, ['update-index', '--skip-worktree', '--', queueFile]);
}

/** Also clears what a batch that was killed left behind. If the queue file has gone, it says where the copy is. */
export async function stopProtecting(batch: Batch): Promise<void> {
  const { checkout, paths, lockLost } = batch;
  // What is there now belongs to the batch that took the lock over.
  if (lockLost.aborted && (await isAnotherBatchRunning(paths.specs))) return;
  try {
    await writeExclusions(checkout, []);
    if (checkout.queueFile)
      await tryGit(checkout.root, ['update-index', '--no-skip-worktree', '--', checkout.queueFile]);
  } finally {
    removeBackup(batch);
  }
}

/** Work trees share one exclude file, so each has a block of its own. */
async function writeExclusions({ root }: Checkout, paths: string[]): Promise<void> {
  const file = path.resolve(root, await git(root, ['rev-parse', '--git-path', 'info/exclude']));
  const [begin, end] = [`# While "intray batch run" works in ${root}:\n`, '# End of "intray batch run".\n'];
  const before = readText(file) ?? '';
  const [head = '', rest = ''] = before.split(begin);
  const others = head + (rest.includes(end) ? rest.slice(rest.indexOf(end) + end.length) : rest);
  const patterns = paths.map((one) => `/${one.replaceAll(/[\\*?[ ]/g, '\\$&')}\n`).join('');
  const after = patterns ? `${others.replace(/(?<=[^\n])$/, '\n')}${begin}${patterns}${end}` : others;
  if (after !== before) await writeDurably(file, after);
}

/** An agent's `git clean -x` deletes excluded files too, so a copy is kept where that does not reach. */
export async function backUpQueue(batch: Batch): Promise<void> {
  const bytes = readBytes(batch.paths.file);
  if (bytes?.length) await writeDurably(backupOf(batch), bytes);
}

function removeBackup(batch: Batch): void {
  const [copy, { file }] = [backupOf(batch), batch.paths];
  if (exists(file)) remove(copy);
  else if (exists(copy))
    throw new Refusal(
      `${file} was deleted during the batch. To get it back as it was when the last entry began: ` +
        `mkdir -p ${shellQuote(path.dirname(file))} && cp ${shellQuote(copy)} ${shellQuote(file)}`,
    );
}

function backupOf({ checkout, paths }: Batch): string {
  return path.join(checkout.gitDirectory, `intray-queue-${digest(paths.file)}.yaml`);
}
