// Brings the records into line with git: the owner may have added to a branch, or merged it themselves.

import path from 'node:path';
import type { Workplace } from '../engine/workplace.js';
import { baseOf } from '../git/base.js';
import { commitThatHolds } from '../git/diff.js';
import { type Mirror, refOf } from '../git/mirror.js';
import { followOwner, publishBranch } from '../git/publish.js';
import { changesOf } from '../queue/changes.js';
import { isLeased } from '../queue/lease.js';
import { fetchShared, openMirror } from '../run/checkouts/mirrors.js';
import { digest } from '../sys/random.js';
import { remove } from '../sys/write.js';
import { withTip } from './branches.js';
import { unlessRefusal } from './joining/handwork.js';
import { reposOf } from './outside-a-run.js';
import type { Change, ChangeKey } from './record.js';
import {
  changeLeaseOf,
  closeChange,
  fileNameOf,
  openChange,
  openChanges,
  saveChange,
  union,
  withChange,
} from './record.js';
import type { Standing } from './standing.js';
import { hasRepository, standingOf, standingsOf } from './standing.js';

export type Refresh = { fetch?: boolean; signal?: AbortSignal };

/** A repository that cannot be read, or an origin out of reach, leaves its changes as they were. */
export async function refreshChanges(
  workplace: Workplace,
  { fetch, signal }: Refresh = {},
  changes: Change[] = openChanges(workplace.layout),
): Promise<Standing[]> {
  const mirrors = new Map<string, Promise<Mirror | undefined>>();
  const open = async (change: Change): Promise<Mirror> => {
    const mirror = await openMirror(workplace, reposOf(workplace, change)[0], signal);
    const bases = union([], ...changes.filter((other) => other.mirror === change.mirror).map(({ base }) => base));
    if (fetch) await fetchShared(workplace, mirror, bases, signal).catch(unlessRefusal);
    return mirror;
  };

  const standings: Standing[] = [];
  for (const standing of await standingsOf(workplace, changes)) {
    const { change, state } = standing;
    if (state === 'working' || !hasRepository(workplace, change)) {
      standings.push(standing);
      continue;
    }
    if (!mirrors.has(change.mirror)) mirrors.set(change.mirror, open(change).catch(unlessRefusal));
    const mirror = await mirrors.get(change.mirror);
    const isAsSeen = !mirror || (change.hasWork && change.seen === seenOf(mirror, change) && !change.unpublished);
    const refreshed = isAsSeen
      ? change
      : await refreshOne(workplace, mirror, change).catch((error: unknown) => unlessRefusal(error) ?? change);
    if (refreshed && !refreshed.closed)
      standings.push(refreshed === change ? standing : await standingOf(workplace, refreshed));
  }
  return standings;
}

function seenOf({ refs }: Mirror, { base, branch }: Change): string {
  const names = [base, branch].flatMap((name) => [`refs/owner/heads/${name}`, `refs/owner/remotes/origin/${name}`]);
  return digest([...names, refOf('heads', branch)].map((name) => refs.get(name)).join());
}

async function refreshOne(workplace: Workplace, mirror: Mirror, key: ChangeKey): Promise<Change | undefined> {
  // A swap holds the record for as long as its push takes, and settles the matter itself.
  if (isLeased(workplace.layout, changeLeaseOf(key))) return openChange(workplace.layout, key);
  return withChange(workplace, key, async (found) => {
    if (!found || (await standingOf(workplace, found)).state === 'working') return found;
    await mirror.refresh();
    await followOwner(mirror, found.branch);
    if (!found.hasWork && !mirror.tipOf(found.branch))
      return void remove(path.join(changesOf(workplace.layout), fileNameOf(found)));
    const change = {
      ...(await withTip(workplace, mirror, found)),
      unpublished: await publishBranch(mirror, found.branch),
    };
    return (
      (await closeIfLanded(workplace, mirror, change)) ??
      saveChange(workplace, { ...change, seen: seenOf(mirror, change) })
    );
  });
}

/** Call it inside `withChange`. Closes a change that the base holds: by a swap that a crash left unrecorded, or by the owner's hand. */
export async function closeIfLanded(workplace: Workplace, mirror: Mirror, change: Change): Promise<Change | undefined> {
  const { tip, from, candidates = [], decision } = change;
  if (!tip || !from) return undefined;
  const base = await baseOf(mirror, change.base);
  for (const { commit } of candidates.filter((candidate) => candidate.tip === tip)) {
    if (await mirror.contains(base.commit, commit))
      return closeChange(workplace, change, { as: 'merged', commit, by: decision?.by ?? 'intray' });
  }
  // They may have merged it into their own copy of the base, and not pushed that yet.
  for (const theirs of union([base.commit], mirror.ownersTipOf(base.name))) {
    const commit = await commitThatHolds(mirror, theirs, tip, from);
    if (commit) return closeChange(workplace, change, { as: 'merged', commit });
  }
  return undefined;
}
