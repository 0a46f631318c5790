// The duties that let an office be left alone: watching the disk, finishing keys, and pruning.

import path from 'node:path';
import type { Daemon } from '../../daemon/daemon.js';
import type { Duty } from '../../daemon/scheduler.js';
import { notifyWhenDue } from '../../engine/notices.js';
import { diskPauseOf } from '../../engine/pauses.js';
import type { Workplace } from '../../engine/workplace.js';
import { type Feature, problemsOfFeatures } from '../../ops/base/feature.js';
import { problemsIn } from '../../org/patrol/patrol.js';
import { pauses } from '../../org/patrol/roles.js';
import { survey } from '../../org/patrol/survey.js';
import { mirrorsOf } from '../../run/checkouts/mirrors.js';
import { machinePrefix } from '../../run/checkouts/pool.js';
import { HOUR, MINUTE, SECOND } from '../../sys/clock.js';
import { hasCode, NO_ROOM, tolerating } from '../../sys/errors.js';
import { exists, readText } from '../../sys/read.js';
import { plural } from '../../sys/text.js';
import { writeVolatile } from '../../sys/write.js';
import { pauseForRoom, refusedWrite, resumeIfRoom, setReserveAside, shortageOf } from './disk.js';
import { finishKeys } from './keys.js';
import { prune, trustedTime } from './prune.js';
import type { Keep } from './settings.js';
import { badKeepSettings, keepOf } from './settings.js';

export async function upkeepDuties(daemon: Daemon, features: readonly Feature[]): Promise<Duty[]> {
  const disk = watchingDisk(daemon);
  // Before any other duty, so that no run starts on a disk that is full already.
  await daemon.workplace.queue.retryIfDeskLost(() => disk.run(Date.now()));
  return [disk, finishingKeys(daemon), pruning(daemon, features), pruningWork(daemon)];
}

const PROBE_EVERY_MS = 30 * SECOND;

function watchingDisk({ workplace, inbox, log }: Daemon): Duty {
  const { layout } = workplace;
  let probedAt = -Infinity;
  let hasSaid = false;
  return {
    name: 'disk',
    every: 5 * SECOND,
    async run(now) {
      const pause = diskPauseOf(layout);
      if (pause) return resumeIfRoom(workplace, pause);
      const probes = hasSaid || Math.abs(now - probedAt) >= PROBE_EVERY_MS;
      if (probes) probedAt = now;
      const shortage = shortageOf(workplace) ?? (probes ? refusedWrite(workplace) : undefined);
      if (!shortage) {
        hasSaid = false;
        if (probes) setReserveAside(layout);
        return;
      }
      try {
        if (!(await pauseForRoom(workplace, shortage))) return;
        await notifyWhenDue(workplace, pauses(survey(workplace, inbox.backlog())), now);
      } catch (error) {
        if (!hasCode(error, ...NO_ROOM)) throw error;
        // Something else took the reserve's room at once. No run can start either, and the next look tries again.
        if (!hasSaid) log.error(`The office has stopped: ${shortage.reason}. To go on, ${shortage.remedy}.`);
        hasSaid = true;
      }
    },
  };
}

function finishingKeys({ workplace }: Daemon): Duty {
  const last = lastDone(workplace, 'keys-finished');
  return {
    name: 'keys',
    async run(now) {
      if (await finishKeys(workplace, last.read(now))) last.write(now);
    },
  };
}

function pruning({ workplace, inbox, log }: Daemon, features: readonly Feature[]): Duty {
  const last = lastDone(workplace, 'pruned');
  const openProblemKeys = async (): Promise<string[]> => {
    const own = problemsIn(survey(workplace, inbox.backlog()));
    return [...own, ...(await problemsOfFeatures(features, workplace))].flatMap(({ key }) => key ?? []);
  };
  return {
    name: 'pruning',
    async run(now) {
      const { keep } = keepOf(workplace.office);
      if (!keep) return void (await notifyWhenDue(workplace, badKeepSettings(workplace.office), now));
      if (now - last.read(now) < gapOf(workplace)) return;
      last.write(now);
      for (const feature of features) await feature.prune?.(workplace);
      const { logs, eventDays, keys, attachments } = await prune(workplace, keep, now, openProblemKeys);
      if (logs + eventDays + keys > 0)
        log.info(`Pruned ${plural(logs, 'log')}, ${plural(eventDays, 'day')} of events and ${plural(keys, 'key')}.`);
      if (attachments > 0) log.info(`Pruned the attachments of ${plural(attachments, 'message')}.`);
    },
  };
}

const gapOf = ({ layout }: Workplace): number => (diskPauseOf(layout) ? MINUTE : HOUR);

/** It may take minutes, so it goes on beside the duty. Each machine does it for itself, since checkouts are its own. */
function pruningWork({ workplace, log, errors }: Daemon): Duty {
  const { layout } = workplace;
  const stopping = new AbortController();
  const { signal } = stopping;
  const onError = (error: unknown): void => void (signal.aborted || errors.report('pruning', error));
  let underWay: Promise<void> | undefined;
  const pruneNow = async (keep: Keep, now: number): Promise<void> => {
    const { pruneWork } = await import('./work/prune-work.js');
    const pruned = await pruneWork({ workplace, keep, now: trustedTime(layout, now), signal, onError });
    if (pruned) log.info(`Pruned ${pruned}.`);
  };
  return {
    name: 'pruning work',
    isBusy: () => underWay !== undefined,
    async run(now) {
      if (underWay || !exists(mirrorsOf(layout.root))) return;
      const [{ keep }, last] = [
        keepOf(workplace.office),
        lastDone(workplace, `${machinePrefix(workplace)}work-pruned`),
      ];
      if (!keep || now - last.read(now) < gapOf(workplace)) return;
      last.write(now);
      underWay = pruneNow(keep, now)
        .catch(onError)
        .finally(() => {
          underWay = undefined;
        });
    },
    async stop() {
      stopping.abort();
      await underWay;
    },
  };
}

/** When any daemon last did a chore, so that many daemons, or many short ones, do it no more often than one. */
function lastDone({ layout }: Workplace, name: string): { read(now: number): number; write(time: number): void } {
  const file = path.join(layout.run, name);
  return {
    read(now) {
      const time = Number(readText(file)) || 0;
      // A clock that has been set back must not put the chore off.
      return time > now + MINUTE ? 0 : time;
    },
    write: (time) => tolerating(NO_ROOM, () => writeVolatile(file, String(time))),
  };
}
