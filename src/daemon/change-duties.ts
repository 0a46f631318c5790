// Moves changes on: verifies what no run has, lands what is decided, and tells of what needs a person.

import { leaveIdleWorktrees } from '../changes/earlier/worktrees.js';
import { findHandwork } from '../changes/joining/handwork.js';
import { AUTOMATIC, decideUnasked } from '../changes/landing/decisions.js';
import { land } from '../changes/landing/land.js';
import { deliverSendBack } from '../changes/landing/send-back.js';
import { verifyChange } from '../changes/outside-a-run.js';
import { landsUnasked, problemsOfChanges, unmergedBefore } from '../changes/problems.js';
import { openChanges } from '../changes/record.js';
import { refreshChanges } from '../changes/refresh.js';
import type { Standing } from '../changes/standing.js';
import { hasRepository, standingsOf } from '../changes/standing.js';
import { notifyWhenDue } from '../engine/notices.js';
import { OFFICE_SCOPE } from '../engine/pauses.js';
import { changesOf, hasChanges } from '../queue/changes.js';
import { activePauses } from '../queue/pauses.js';
import { MINUTE } from '../sys/clock.js';
import { DirectoryWatch } from '../sys/watch.js';
import type { DutyMaker } from './daemon.js';

const FETCH_EVERY_MS = 5 * MINUTE;

export const changeDuties: DutyMaker = (daemon) => {
  const { workplace } = daemon;
  const { layout } = workplace;
  const stopping = new AbortController();
  const { signal } = stopping;
  /** Checks take minutes, so they go on beside the duty: one landing and one other check for each repository. */
  const underWay = new Map<string, Promise<void>>();
  const examined = new Set<string>();
  let [fetchedAt, isLooking] = [-Infinity, false];

  const lookSoon = (): void => daemon.scheduler.noteChange(changesOf(layout), true);
  const watch = new DirectoryWatch(changesOf(layout), lookSoon, (error) => daemon.errors.report('watch', error));

  const start = (name: string, work: () => Promise<unknown>): void => {
    if (underWay.has(name) || daemon.isStopping || daemon.mustRestart) return;
    // After a fault, the next try waits for the tick.
    const ended = work().then(
      lookSoon,
      (error: unknown) => void (signal.aborted || daemon.errors.report('changes', error)),
    );
    underWay.set(
      name,
      ended.finally(() => underWay.delete(name)),
    );
  };

  async function look(now: number): Promise<number | undefined> {
    await findHandwork(workplace, examined);
    if (!hasChanges(layout)) return undefined;
    await watch.arm();
    // A merge on origin is noticed in minutes, and the fetch holds nothing up.
    if (performance.now() - fetchedAt > FETCH_EVERY_MS && openChanges(layout).some(({ tip }) => tip)) {
      fetchedAt = performance.now();
      start('fetch', () => refreshChanges(workplace, { fetch: true, signal }));
    }
    const isPaused = activePauses(layout, now).some(({ scope }) => scope === OFFICE_SCOPE);
    for (const standing of await refreshChanges(workplace, { signal })) {
      await deliverSendBack(workplace, standing.change);
      if (!isPaused && landsUnasked(workplace, standing)) await decideUnasked(workplace, standing.change);
    }

    const standings = await standingsOf(workplace);
    const here = standings.filter(({ change }) => hasRepository(workplace, change));
    const decidedAt = ({ change }: Standing): string => change.decision?.at ?? '';
    for (const standing of here.sort((a, b) => decidedAt(a).localeCompare(decidedAt(b)))) {
      const { change, state } = standing;
      const isHeld = isPaused && change.decision?.by === AUTOMATIC;
      const isDue =
        change.decision && !isHeld && (change.obstacle?.retryAt ?? 0) <= now && !unmergedBefore(workplace, change);
      if (isDue) start(`land ${change.mirror}`, () => land(workplace, change, signal));
      else if (state === 'unverified' && !isPaused)
        start(`verify ${change.mirror}`, () => verifyChange(workplace, standing, signal));
    }
    const retries = here.flatMap(({ change }) => change.obstacle?.retryAt ?? []).filter((time) => time > now);
    const next = Math.min(
      ...retries,
      (await notifyWhenDue(workplace, problemsOfChanges(workplace, standings), now)) ?? Infinity,
    );
    return next === Infinity ? undefined : next;
  }

  return [
    { name: 'worktrees', run: () => leaveIdleWorktrees(workplace) },
    {
      name: 'changes',
      watches: [changesOf(layout), layout.done],
      isBusy: () => isLooking || underWay.size > 0,
      run(now) {
        isLooking = true;
        return look(now).finally(() => {
          isLooking = false;
        });
      },
      async stop() {
        stopping.abort();
        await Promise.all([watch.close(), ...underWay.values()]);
      },
    },
  ];
};
