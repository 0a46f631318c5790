// Each repository's checkouts. A slot's path never changes, since virtual environments and conversations depend on it.
//
//   work/_checkouts/<repo>/<slot>/<folder>/   the checkout, and beside it the links to its siblings
//   work/_checkouts/<repo>/.<slot>/           state.json, the daemon's git directory, and files hidden during a check

import os from 'node:os';
import path from 'node:path';
import { taskWithRef } from '../../engine/find.js';
import type { Workplace } from '../../engine/workplace.js';
import type { Repo } from '../../office/repos.js';
import { DeskLost } from '../../queue/desk.js';
import type { Lease } from '../../queue/lease.js';
import { acquireLease } from '../../queue/lease.js';
import { digest } from '../../sys/random.js';
import { exists, list, readJson, stat } from '../../sys/read.js';
import { makeDirectory, replaceVolatile } from '../../sys/write.js';
import { slugify } from '../../task/name.js';
import { formatRef, parseRef } from '../../task/ref.js';
import type { Task } from '../../task/task.js';
import { underWork } from '../place.js';
import { takeTurn } from '../turns.js';

/** Saved after each step, but not synced. If it is lost, what the slot holds is set aside and never deleted. */
export type SlotState = {
  /** The id of the task that used it last, and the mark of that run's processes while there may be any. */
  task?: string;
  mark?: string;
  /** Set while it holds work for this branch. No other branch gets the slot then. */
  branch?: string;
  /** Where that branch stood in the mirror when the two last agreed, and the commit that the work began from. */
  tip?: string;
  start?: string;
  /** The roles that have had it since it was put on that branch. A task may change hands with its work unfinished. */
  roles?: string[];
  /** The commit that its files are compared with. */
  head?: string;
  /** The files of the merge that the run was given to finish. */
  conflicts?: string[];
  /** A confined run has had it, and may have left anything in its kept folders. No unconfined work is given it again. */
  wasConfined?: boolean;
  /** The task whose conversation can go on only here. */
  conversationOf?: string;
  installed?: { inputs: Record<string, string>; fingerprint: string };
  /** The commit on which `setup` last ran, while what it made is untouched. */
  setUpOn?: string;
  /** What `install`, `copy`, `setup` and `verify` made, each with its fingerprint. */
  made?: Record<string, string>;
  /** While one of those runs: the loose files that were there before it. */
  notMade?: string[];
  /** During a check: the run's own loose files, which lie in hidden/. */
  hidden?: string[];
};

export class Slot {
  readonly directory: string;
  readonly records: string;
  state: SlotState;
  /** Set by whoever takes it. */
  lease: Lease | undefined;

  constructor(
    readonly pool: string,
    readonly name: string,
  ) {
    this.directory = path.join(pool, name);
    this.records = path.join(pool, `.${name}`);
    this.state = this.read();
  }

  get stateFile(): string {
    return path.join(this.records, 'state.json');
  }

  get leaseName(): string {
    return `checkout.${path.basename(this.pool)}.${this.name}`;
  }

  read(): SlotState {
    return readJson<SlotState>(this.stateFile) ?? {};
  }

  /** A daemon that was taken for dead must not touch a checkout that the next run has. */
  refuseIfLost(): void {
    if (this.lease && !this.lease.isHeld()) throw new DeskLost();
  }

  save(change: SlotState): void {
    this.refuseIfLost();
    this.state = { ...this.state, ...change };
    makeDirectory(this.records);
    replaceVolatile(this.stateFile, JSON.stringify(this.state));
  }
}

export type TakenSlot = { slot: Slot; lease: Lease };

/** A `landing` slot is never given to a run, so nothing that one left can turn its checks green. */
export type SlotWish =
  { landing: true } | { landing?: false; branch?: string; task?: Task; isPinned?: boolean; earlier?: string };

export const poolsOf = (root: string): string => path.join(root, 'work', '_checkouts');

/** Machines that share an office each have slots of their own, since what is installed fits one machine. */
export function machinePrefix({ layout }: Workplace): string {
  return exists(path.join(layout.run, 'shared')) ? `${digest(os.hostname(), 6)}-` : '';
}

/** This machine's slots in one pool, the most lately used first. */
export function slotsIn(workplace: Workplace, pool: string): Slot[] {
  const names = list(pool).filter((name) =>
    new RegExp(`^${machinePrefix(workplace)}(\\d+|(confined-)?landing)$`).test(name),
  );
  const usedAt = (slot: Slot): number => stat(slot.stateFile)?.mtimeMs ?? 0;
  return names.map((name) => new Slot(pool, name)).sort((a, b) => usedAt(b) - usedAt(a));
}

export async function takeSlot(
  workplace: Workplace,
  repo: Repo,
  wish: SlotWish & { isConfined?: boolean },
  signal: AbortSignal,
  onWait: () => void,
): Promise<TakenSlot> {
  const pool = underWork(workplace.office, '_checkouts', slugify(repo.name));
  const slotNamed = (name: string | number): Slot => new Slot(pool, `${machinePrefix(workplace)}${name}`);
  if (wish.landing) {
    const name = wish.isConfined ? 'confined-landing' : 'landing';
    const lease = await takeTurn(workplace, slotNamed(name).leaseName, signal, onWait);
    return { slot: slotNamed(name), lease };
  }

  const slots = slotsIn(workplace, pool).filter(({ name }) => !name.endsWith('landing'));
  const earlier = slots.find(({ directory }) => directory === path.dirname(wish.earlier ?? ''));
  const own =
    slots.find(({ state }) => wish.branch && state.branch === wish.branch) ?? (wish.isPinned ? earlier : undefined);
  const tryFor = async (slot: Slot, lease: Lease | undefined): Promise<TakenSlot | undefined> => {
    slot.state = slot.read();
    if (lease && (await isFreeFor(workplace, slot.state, wish))) return { slot, lease };
    return void lease?.release();
  };
  const waitedFor = own && (await tryFor(own, await takeTurn(workplace, own.leaseName, signal, onWait)));
  if (waitedFor) return waitedFor;

  // A warm one first, and last of those one that a finished conversation may yet come back to.
  const rank = (slot: Slot): number =>
    slot === earlier ? 0 : !slot.state.installed && repo.install.length > 0 ? 3 : slot.state.conversationOf ? 2 : 1;
  const candidates = slots.sort((a, b) => rank(a) - rank(b));
  for (let number = 1; ; ) {
    const slot = candidates.shift() ?? slotNamed(number++);
    const isWorthTrying = !slot.state.branch || slot.state.branch === wish.branch;
    const taken = isWorthTrying && (await tryFor(slot, await acquireLease(workplace.queue, slot.leaseName)));
    if (taken) return taken;
  }
}

export async function isFreeFor(
  workplace: Workplace,
  { branch, conversationOf, wasConfined }: SlotState,
  wish: { branch?: string; task?: Task; isConfined?: boolean },
): Promise<boolean> {
  if (branch) return branch === wish.branch;
  if (wasConfined && wish.isConfined === false) return false;
  if (!conversationOf || (wish.task && formatRef(wish.task) === conversationOf)) return true;
  const other = await taskWithRef(workplace, parseRef(conversationOf));
  return !other || other.task.outcome !== undefined;
}
