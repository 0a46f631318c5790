// Chooses when each worktree of version 0.1.0 goes: as its task's next run begins, or once it has no task to come.

import fs from 'node:fs';
import path from 'node:path';
import { record } from '../../engine/events.js';
import { tasksWithId } from '../../engine/find.js';
import { notify } from '../../engine/notices.js';
import type { Workplace } from '../../engine/workplace.js';
import type { Mirror } from '../../git/mirror.js';
import type { Repository } from '../../git/repository.js';
import type { Repo } from '../../office/repos.js';
import { isGood, readEntries } from '../../queue/entry.js';
import type { Lease } from '../../queue/lease.js';
import { acquireLease } from '../../queue/lease.js';
import { openMirror } from '../../run/checkouts/mirrors.js';
import type { SetAside } from '../../run/checkouts/set-aside.js';
import { describeSetAside } from '../../run/checkouts/set-aside.js';
import { ownBranchOf } from '../../run/place.js';
import { inTurn, takeTurn } from '../../run/turns.js';
import { exists, list, readText, stat } from '../../sys/read.js';
import { remove, removeIfEmpty, removeTree } from '../../sys/write.js';
import { slugify } from '../../task/name.js';
import { defineProblem } from '../../task/problem.js';
import type { Task } from '../../task/task.js';
import { union } from '../record.js';
import { worktreeFolderOf } from './tasks.js';
import { beginLeaving, branchesOf, finishLeaving, LEAVING, registrationOf, worktreeOf } from './worktree.js';

const worktreesOf = (root: string): string => path.join(root, 'work', '_worktrees');
const homeOf = ({ layout }: Workplace, repo: Repo): string => path.join(worktreesOf(layout.root), slugify(repo.name));

const filesSetAside = defineProblem<{ directory: string }>('worktrees', {
  en: ({ directory }) => ({
    text: `intray no longer uses worktrees. The uncommitted and ignored files of finished tasks are now in ${directory}, until that is pruned.`,
    remedy: 'take out what you need; intray events names each folder',
  }),
  ja: '終了したタスクの worktree に残っていたファイルを退避しました。必要なものは削除される前に取り出してください。',
});

/** The folders in which version 0.1.0 would have looked for the task's work. */
export async function worktreeFoldersOf(workplace: Workplace, task: Task): Promise<string[]> {
  const { worktree, continues, branch } = task.header;
  const continued = continues && !worktree ? (await tasksWithId(workplace, continues))[0]?.task.header : undefined;
  const directories = union([], worktree, continued?.branch === branch && continued?.worktree);
  return union(
    directories.map((directory) => path.basename(directory)),
    worktreeFolderOf(branch ?? ownBranchOf(task)),
  );
}

/** Before a run. It waits for any run of the older version that is still in one. */
export async function leaveWorktreesOf(
  workplace: Workplace,
  repo: Repo,
  task: Task,
  signal: AbortSignal,
): Promise<void> {
  const home = homeOf(workplace, repo);
  if (!exists(home)) return;
  const mirror = await openMirror(workplace, repo, signal);
  const folders = await worktreeFoldersOf(workplace, task);
  for (const directory of worktreesIn(home).filter((one) => isFor(mirror, one, task, folders)))
    await leave(workplace, mirror, repo, directory, (name) => takeTurn(workplace, name, signal));
  await finishAll(workplace, mirror.owner, home, false);
}

/** A worktree stays while an unfinished task may go back to it, since a daemon of either version may be the one to run that. */
export async function leaveIdleWorktrees(workplace: Workplace): Promise<void> {
  const { layout, office } = workplace;
  if (!exists(worktreesOf(layout.root))) return;
  const faults: unknown[] = [];
  for (const repo of office.reposFile.read().value?.values() ?? []) {
    if (exists(homeOf(workplace, repo)) && stat(repo.path))
      await leaveIdleOf(workplace, repo, faults).catch((error: unknown) => faults.push(error));
  }
  removeIfEmpty(worktreesOf(layout.root));
  if (faults.length > 0) throw faults[0];
}

async function leaveIdleOf(workplace: Workplace, repo: Repo, faults: unknown[]): Promise<void> {
  const { queue, office } = workplace;
  const [home, mirror] = [homeOf(workplace, repo), await openMirror(workplace, repo)];
  const entries = (['inbox', 'doing', 'waiting'] as const).flatMap((state) => readEntries(queue, state));
  const unfinished = entries.filter(isGood).filter(({ task }) => office.repoNameOf(task) === repo.name);
  const needed = new Set<string>();
  for (const { task } of unfinished) for (const folder of await worktreeFoldersOf(workplace, task)) needed.add(folder);
  for (const directory of worktreesIn(home).filter((one) => !needed.has(path.basename(one)))) {
    const registration = registrationOf(mirror.owner, directory);
    // `git worktree lock` is how the owner keeps one.
    const lock = registration && readText(path.join(registration, 'locked'));
    if (lock !== undefined && lock.trim() !== 'initializing') continue;
    await leave(workplace, mirror, repo, directory, (name) => acquireLease(queue, name)).catch((error: unknown) =>
      faults.push(error),
    );
  }
  await finishAll(workplace, mirror.owner, home, true);
  if (worktreesIn(home).length === 0 && !unfinished.some(({ state }) => state === 'doing'))
    clearHome(mirror.owner, home);
}

/** What else lies there, a run has put beside its worktree. */
function worktreesIn(home: string): string[] {
  const isWorktree = (directory: string): boolean =>
    !!fs.lstatSync(directory, { throwIfNoEntry: false })?.isDirectory() &&
    !!stat(path.join(directory, '.git'))?.isFile();
  return list(home)
    .filter((name) => /-[\da-f]{4}$/.test(name))
    .map((name) => path.join(home, name))
    .filter(isWorktree);
}

function isFor(mirror: Mirror, directory: string, { header }: Task, folders: string[]): boolean {
  return (
    folders.includes(path.basename(directory)) ||
    (!!header.branch && branchesOf(mirror, directory).current === header.branch)
  );
}

/** Does nothing without the leases that a run of version 0.1.0 holds while it is there. */
async function leave(
  workplace: Workplace,
  mirror: Mirror,
  repo: Repo,
  directory: string,
  take: (lease: string) => Promise<Lease | undefined>,
): Promise<void> {
  await mirror.update();
  const { madeFor, current } = branchesOf(mirror, directory);
  const held: Lease[] = [];
  try {
    for (const branch of union([], madeFor, current).sort()) {
      const lease = await take(`branch.${repo.name}.${branch}`);
      if (!lease) return;
      held.push(lease);
    }
    await inTurn(workplace, LEASE, undefined, async () => exists(directory) && beginLeaving(mirror, repo, directory));
  } finally {
    for (const lease of held) lease.release();
  }
}

const LEASE = 'leaving worktrees';

function finishAll(workplace: Workplace, owner: Repository, home: string, isIdle: boolean): Promise<void> {
  const tell = async (aside: SetAside): Promise<void> => {
    const task = path.basename(aside.directory).replace(/-\w{4}\.\w+$/, '');
    record(workplace, { type: 'set aside', by: 'intray', task, detail: describeSetAside(aside) });
    if (isIdle)
      await notify(workplace, filesSetAside({}, { directory: path.dirname(aside.directory) }, { key: 'worktrees' }));
  };
  return inTurn(workplace, LEASE, undefined, async () => {
    for (const name of list(home).filter((one) => one.endsWith(LEAVING)))
      await finishLeaving(workplace, owner, path.join(home, name), tell);
  });
}

/** Also forgets the worktrees that the owner has deleted by hand. */
function clearHome(owner: Repository, home: string): void {
  const registrations = path.join(owner.gitDirectory, 'worktrees');
  for (const registration of list(registrations).map((name) => path.join(registrations, name))) {
    const directory = worktreeOf(registration);
    if (directory && path.dirname(directory) === fs.realpathSync(home) && !exists(directory)) removeTree(registration);
  }
  for (const file of list(home).map((name) => path.join(home, name))) {
    if (fs.lstatSync(file).isSymbolicLink() || /^\.(last-fetch|index\.)/.test(path.basename(file))) remove(file);
  }
  removeIfEmpty(home);
}
