// Takes a checkout from the pool, and puts it on a branch.

import path from 'node:path';
import type { Base } from '../../git/base.js';
import { Checkout } from '../../git/checkout.js';
import { patternFor } from '../../git/clone.js';
import type { Mirror } from '../../git/mirror.js';
import type { Repo } from '../../office/repos.js';
import { killMarked } from '../../sys/processes/marks.js';
import { link } from '../../sys/scratch.js';
import { makeDirectory } from '../../sys/write.js';
import type { Task } from '../../task/task.js';
import { confineCheckout, sandboxForLeftovers } from './confinement.js';
import { bringBackHidden, discardMade, noteMade } from './loose-files.js';
import type { SlotWish, TakenSlot } from './pool.js';
import { takeSlot } from './pool.js';
import type { SetAside } from './set-aside.js';
import { setLeftoversAside } from './set-aside.js';
import type { CheckoutUser, TakenCheckout } from './taken.js';

/** Ready for git, and rid of whatever a crash left running or half done in it. Call `giveBack` afterwards. */
export async function takeCheckout(
  user: CheckoutUser,
  repo: Repo,
  mirror: Mirror,
  wish: SlotWish,
): Promise<TakenCheckout> {
  const onWait = (): void => user.emit({ type: 'note', text: 'Waiting for another run to finish with its checkout' });
  return openSlot(
    user,
    repo,
    mirror,
    await takeSlot(user.workplace, repo, { ...wish, isConfined: !!user.sandbox }, user.signal, onWait),
  );
}

/** The same, for a slot that is leased already. */
export async function openSlot(
  user: CheckoutUser,
  repo: Repo,
  mirror: Mirror,
  { slot, lease }: TakenSlot,
): Promise<TakenCheckout> {
  const { workplace, signal, verifyEnv, ...commands } = user;
  const log = (text: string): void => user.emit({ type: 'note', text });
  slot.lease = lease;
  try {
    const { top, prefix } = mirror.owner;
    const inRepo = (file: string): string => patternFor(path.join(prefix, file));
    const excludes = [...ALWAYS_IGNORED, ...[...repo.copy, ...repo.keep].map(inRepo)];
    const folder = path.join(slot.directory, path.basename(top));
    const checkout = new Checkout(folder, path.join(slot.records, 'git'), mirror, excludes, signal);
    const cwd = path.resolve(folder, prefix);
    const sandbox = user.sandbox ?? (slot.state.wasConfined ? await sandboxForLeftovers(workplace.office) : undefined);
    const taken = {
      sandbox,
      workplace,
      repo,
      slot,
      lease,
      checkout,
      cwd,
      commands: { ...commands, cwd },
      verifyEnv,
      signal,
      log,
    };

    const { mark } = slot.state;
    if (mark && mark !== user.mark) await killMarked((other) => other === mark);
    slot.save({ mark: user.mark, wasConfined: slot.state.wasConfined || !!sandbox });
    makeDirectory(folder);
    confineCheckout(taken);
    await checkout.open();
    if (slot.state.notMade) await noteMade(taken);
    bringBackHidden(taken);
    return taken;
  } catch (error) {
    lease.release();
    throw error;
  }
}

export function giveBack({ slot, lease }: TakenCheckout): void {
  try {
    if (lease.isHeld()) slot.save({ mark: undefined });
  } finally {
    lease.release();
  }
}

/** Even where the repository forgets to ignore them, these are nobody's work. */
const ALWAYS_IGNORED = ['node_modules/', '.venv/', '__pycache__/', '._*', '.DS_Store', 'Thumbs.db', 'desktop.ini'];

export type BranchStart = {
  task: string;
  branch: string;
  commit: string;
  base: Base;
  mayPush: boolean;
  needsSiblings: boolean;
};

/** Sets aside all that the checkout holds, and puts it on `branch` at `commit`. */
export async function startAfresh(taken: TakenCheckout, start: BranchStart): Promise<SetAside | undefined> {
  const { slot, checkout } = taken;
  const { task, branch, commit, base, mayPush } = start;
  const aside = await setLeftoversAside(taken);
  const { head = commit } = slot.state;
  await checkout.switchTo(commit);
  slot.save({ head: commit });
  // A folder that was kept may not be ignored in this commit, and would then pass for the task's work.
  if (head !== commit) await setLeftoversAside(taken);
  slot.save({ task });
  await checkout.startBranch(branch, commit, base, mayPush);
  for (const note of new Set(checkout.submodules.notes.splice(0))) taken.log(`! ${note}`);
  if (start.needsSiblings) linkSiblings(taken);
  confineCheckout(taken);
  return aside;
}

/** Moves the files and the run's branch to `commit`. The run's own loose files must be out of the way. */
export async function advanceTo(taken: TakenCheckout, commit: string): Promise<void> {
  await discardMade(taken);
  await taken.checkout.advanceTo(commit);
  taken.slot.save({ head: commit });
}

/** A link leads to a person's real checkout, so it is made only where they have said that the repositories work together. */
export function needsSiblings(repo: Repo, task: Task | undefined): boolean {
  return [repo.data.depends_on ?? []].flat().length > 0 || task?.data.handoff !== undefined;
}

/** Links the listed repositories that lie beside the owner's checkout, so that `../library` works here too. */
function linkSiblings({ workplace, slot, checkout }: TakenCheckout): void {
  const { path: given, prefix } = checkout.mirror.owner;
  const top = path.resolve(given, prefix.replaceAll(/[^/]+/g, '..'));
  const parent = path.dirname(top);
  const names = [...workplace.office.repos.values()].map(
    (other) => path.relative(parent, other.path).split('/')[0] ?? '',
  );
  for (const name of new Set(names)) {
    if (!['', '..', path.basename(checkout.top)].includes(name))
      link(path.join(parent, name), path.join(slot.directory, name));
  }
}
