// The duties that let an office be left alone: watching the disk, finishing keys, and pruning.
import path from 'node:path';
import type { Daemon } from '../../daemon/daemon.js';
import type { Duty } from '../../daemon/scheduler.js';
import type { Attention } from '../../engine/attention.js';
import { notifyOf } from '../../engine/notices.js';
import type { Workplace } from '../../engine/workplace.js';
import { pauses } from '../../org/patrol/roles.js';
import { survey } from '../../org/patrol/survey.js';
import { attentionOf } from '../../org/patrol/table.js';
import { HOUR, MINUTE, SECOND } from '../../sys/clock.js';
import { hasCode, NO_ROOM, tolerating } from '../../sys/errors.js';
import { readText } from '../../sys/read.js';
import { plural } from '../../sys/text.js';
import { writeVolatile } from '../../sys/write.js';
import { diskPauseOf, pauseForRoom, refusedWrite, resumeIfRoom, setReserveAside, shortageOf } from './disk.js';
import { finishKeys } from './keys.js';
import { prune } from './prune.js';
import { badKeepSettings, keepOf } from './settings.js';

/** What needs a person beyond the queue, which only a higher layer knows. */
export type Beyond = (workplace: Workplace) => Promise<Attention[]>;

export async function upkeepDuties(daemon: Daemon, beyond: Beyond): Promise<Duty[]> {
  const disk = watchingDisk(daemon);
  // Before any other duty, so that no run starts on a disk that is full already.
  await disk.run(Date.now());
  return [disk, finishingKeys(daemon), pruning(daemon, beyond)];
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
        const told = pauses(survey(workplace, inbox.backlog())).filter(({ tellAt }) => tellAt === 0);
        for (const item of told) await notifyOf(workplace, item);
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
  const last = stamp(workplace, 'keys-finished');
  return {
    name: 'keys',
    async run(now) {
      if (await finishKeys(workplace, last.read(now))) last.write(now);
    },
  };
}

function pruning({ workplace, inbox, log }: Daemon, beyond: Beyond): Duty {
  const last = stamp(workplace, 'pruned');
  const standing = async (): Promise<string[]> =>
    [...attentionOf(survey(workplace, inbox.backlog())), ...(await beyond(workplace))].map(({ key }) => key);
  return {
    name: 'pruning',
    async run(now) {
      const { keep } = keepOf(workplace.office);
      if (!keep) {
        for (const item of badKeepSettings(workplace.office))
          if ((item.tellAt ?? 0) <= now) await notifyOf(workplace, item);
        return;
      }
      if (now - last.read(now) < (diskPauseOf(workplace.layout) ? MINUTE : HOUR)) return;
      last.write(now);
      const { logs, eventDays, keys, attachments } = await prune(workplace, keep, now, standing);
      if (logs + eventDays + keys > 0)
        log.info(`Pruned ${plural(logs, 'log')}, ${plural(eventDays, 'day')} of events and ${plural(keys, 'key')}.`);
      if (attachments > 0) log.info(`Pruned the attachments of ${plural(attachments, 'message')}.`);
    },
  };
}

/** When any daemon last did a chore, so that many daemons, or many short ones, do it no more often than one. */
function stamp({ layout }: Workplace, name: string): { read(now: number): number; write(time: number): void } {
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
