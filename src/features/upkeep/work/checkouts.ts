// Deletes this machine's idle checkouts, and frees those that are held for a task that has ended.

import path from 'node:path';
import { collectWork } from '../../../changes/joining/commit.js';
import { unlessRefusal } from '../../../changes/joining/handwork.js';
import { branchLeaseOf } from '../../../changes/joining/join.js';
import { enterChange, planOf } from '../../../changes/plan.js';
import { latestChange, union } from '../../../changes/record.js';
import { record } from '../../../engine/events.js';
import { tasksWithId } from '../../../engine/find.js';
import { baseOf } from '../../../git/base.js';
import type { Repo } from '../../../office/repos.js';
import { mayUse } from '../../../office/role.js';
import type { GoodEntry } from '../../../queue/entry.js';
import { openMirror } from '../../../run/checkouts/mirrors.js';
import type { TakenSlot } from '../../../run/checkouts/pool.js';
import { isFreeFor, poolsOf, type Slot, slotsIn } from '../../../run/checkouts/pool.js';
import { newSetAsideFolder, setLeftoversAside } from '../../../run/checkouts/set-aside.js';
import { openSlot } from '../../../run/checkouts/take.js';
import type { CheckoutUser, TakenCheckout } from '../../../run/checkouts/taken.js';
import { exists, stat } from '../../../sys/read.js';
import { moveBetween } from '../../../sys/scratch.js';
import { removeIfEmpty } from '../../../sys/write.js';
import { slugify } from '../../../task/name.js';
import type { Pruning } from './pruning.js';
import { foldersIn, ifFree, isOlder, moveToTrash, pathsIn, pruneEach } from './pruning.js';

/** Gives the number that were deleted. */
export function pruneCheckouts(pruning: Pruning, repos: Repo[]): Promise<number> {
  const { workplace } = pruning;
  return pruneEach(pruning, foldersIn(poolsOf(workplace.layout.root)), async (pool) => {
    const repo = repos.find(({ name }) => slugify(name) === path.basename(pool));
    const pruned = await pruneEach(pruning, slotsIn(workplace, pool), async (slot) => {
      // Asked first without the lease, since a run that found it taken would install in a new checkout.
      if (!(await isDue(pruning, slot))) return false;
      return (await ifFree(pruning, slot.leaseName, (lease) => pruneSlot(pruning, repo, { slot, lease }))) ?? false;
    });
    if (!repo) removeIfEmpty(pool);
    return pruned;
  });
}

async function isDue(pruning: Pruning, slot: Slot): Promise<boolean> {
  const { workplace, keep, now } = pruning;
  slot.state = slot.read();
  const { branch, task = '', conversationOf } = slot.state;
  const lastUsed = exists(slot.stateFile) ? slot.stateFile : slot.directory;
  if (!isOlder(pruning, lastUsed, branch ? keep.unfinished : keep.checkouts)) return false;
  if (!(await isFreeFor(workplace, { conversationOf }, {}))) return false;
  // A file that was moved to done/ by hand does not say when.
  const endOf = (entry: GoodEntry): number =>
    Date.parse(entry.task.header.finished_at ?? '') || (stat(entry.path)?.ctimeMs ?? now);
  const holders = branch ? await tasksWithId(workplace, task) : [];
  return holders.every((entry) => entry.task.outcome && now - endOf(entry) > keep.unfinished);
}

/** True if it was deleted. One that was held goes back to the pool instead. */
async function pruneSlot(pruning: Pruning, repo: Repo | undefined, held: TakenSlot): Promise<boolean> {
  const { workplace, signal } = pruning;
  const { slot, lease } = held;
  if (!(await isDue(pruning, slot))) return false;
  const { branch, task } = slot.state;
  const tell = (detail: string): void => record(workplace, { type: 'set aside', by: 'intray', task, detail });
  if (!slot.name.endsWith('landing')) {
    const mirror = repo && (await openMirror(workplace, repo, signal).catch(unlessRefusal));
    signal.throwIfAborted();
    if (repo && mirror) {
      const taken = await openSlot(await userOf(pruning), repo, mirror, held);
      const hasSaved = branch && (await saveCommits(pruning, taken, branch));
      const aside = await setLeftoversAside(taken);
      slot.save({ mark: undefined, conversationOf: undefined });
      const where = union(
        [],
        aside && `What it left is in ${aside.directory}`,
        hasSaved && `Its commits are on ${branch}`,
      );
      if (where.length > 0) tell(where.join('. '));
      if (branch) return false;
    } else if (!wasLeftEmpty(slot)) {
      const directory = newSetAsideFolder(workplace, task);
      for (const folder of [slot.records, slot.directory]) moveBetween(slot.pool, directory, path.basename(folder));
      tell(`Its whole checkout is in ${directory}`);
      return true;
    }
  }
  if (!lease.isHeld()) return false;
  // The records go first, so that a crash leaves none that tell of files which are gone.
  moveToTrash(pruning, slot.records);
  return moveToTrash(pruning, slot.directory);
}

/** For when git cannot tell, since the repository is gone. A checkout's `.git` is the last thing to be cleared. */
function wasLeftEmpty({ state, directory }: Slot): boolean {
  return (
    !!state.head &&
    !state.branch &&
    !state.mark &&
    !state.hidden &&
    !pathsIn(directory).some((top) => exists(path.join(top, '.git')))
  );
}

/** It runs none of the repository's commands. */
async function userOf({ workplace, signal }: Pruning): Promise<CheckoutUser> {
  return {
    workplace,
    signal,
    env: {},
    verifyEnv: {},
    emit: () => {},
    mark: `${(await workplace.queue.desk()).name}.pruning`,
  };
}

/**
 * A run that was killed has not put its commits on its branch. True if they are there now.
 * If the branch has gone on without them, or its change is closed, they are set aside with the files instead.
 */
async function saveCommits(pruning: Pruning, taken: TakenCheckout, branch: string): Promise<boolean> {
  const { workplace, repo, slot, checkout } = taken;
  const { mirror } = checkout;
  const [entry, ...others] = await tasksWithId(workplace, slot.state.task ?? '');
  const role = entry && workplace.office.findRole(entry.task.assignee);
  if (!role || others.length > 0 || !mayUse(role, 'edit') || !exists(checkout.gitDirectory)) return false;
  const saved = await ifFree(pruning, branchLeaseOf(mirror, branch), async () => {
    await mirror.refresh();
    const plan = await planOf(workplace, mirror, repo, entry.task, false);
    const change = latestChange(workplace.layout, plan.key);
    const isOpen = change ? !change.closed : plan.above.length === 0;
    if (!isOpen || plan.branch !== branch || mirror.tipOf(branch) !== slot.state.tip) return false;
    await enterChange(plan, await baseOf(mirror, change?.base ?? repo.base), role.name);
    await collectWork(taken, plan, true);
    return mirror.tipOf(branch) !== undefined;
  });
  return saved ?? false;
}
