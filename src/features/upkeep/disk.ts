// A full disk pauses the office. The pause and its notice are written in room that was set aside for them.
import path from 'node:path';
import { record } from '../../engine/events.js';
import { DISK_FULL, diskPauseOf, OFFICE_SCOPE } from '../../engine/pauses.js';
import type { Workplace } from '../../engine/workplace.js';
import type { Layout } from '../../queue/layout.js';
import { acquireLease } from '../../queue/lease.js';
import { liftPause, type Pause, setPause } from '../../queue/pauses.js';
import type { Stored } from '../../queue/records.js';
import { NO_ROOM, tolerating } from '../../sys/errors.js';
import { spaceAt } from '../../sys/filesystem.js';
import { exists } from '../../sys/read.js';
import { formatSize, KIB, MIB } from '../../sys/units.js';
import { makeDirectory, removeTree, writeVolatile } from '../../sys/write.js';
import { defineProblem, type Problem } from '../../task/problem.js';
import { badKeepSettings, keepOf } from './settings.js';

const LEAST_FREE_FILES = 100;
/** Several files, since a disk can run out of those as well as of bytes. */
const RESERVE = { files: 32, bytesEach: 32 * KIB };

export type Shortage = { reason: string; remedy: string };

/** The bytes that must stay free, so that runs under way can still record their results. */
export function leastFreeBytes({ office }: Workplace, total: number): number {
  return keepOf(office).keep?.free ?? Math.min(100 * MIB, total / 20);
}

/** Why there is too little room, if there is. Going on takes more than stopping did, so that it does not flap. */
export function shortageOf(workplace: Workplace, isPaused: boolean = false): Shortage | undefined {
  const { free, total, freeFiles } = spaceAt(path.dirname(workplace.layout.tasks));
  const least = leastFreeBytes(workplace, total);
  const enough = 1.5 * least + RESERVE.files * RESERVE.bytesEach;
  if (free < (isPaused ? enough : least)) {
    const reason = `its disk is full (${formatSize(free)} left); it goes on by itself when there is room`;
    return { reason, remedy: `make room on that disk until ${formatSize(enough)} is free` };
  }
  if (freeFiles >= (isPaused ? 2 : 1) * LEAST_FREE_FILES) return undefined;
  const reason = 'its disk has no room for more files; it goes on by itself when there is room';
  return { reason, remedy: 'delete a few hundred files from that disk (see: df -i)' };
}

/** A quota does not show in the free space, so only a write can tell. */
export function refusedWrite({ layout }: Workplace): Shortage | undefined {
  const file = path.join(layout.run, 'probe');
  // The file is emptied rather than deleted, since a change to its folder would wake other duties.
  return [noise(8 * KIB), ''].every((content) => fits(() => writeVolatile(file, content))) ? undefined : OVER_QUOTA;
}

const OVER_QUOTA: Shortage = {
  reason: 'its disk is full, or your quota is used up; it goes on by itself when there is room',
  remedy: 'make room on that disk (see: df -h, and quota)',
};

/** True if this call paused it. Of several daemons only one does, so that a person is told once. */
export async function pauseForRoom(workplace: Workplace, shortage: Shortage): Promise<boolean> {
  const { layout, queue } = workplace;
  spendReserve(layout);
  const lease = await acquireLease(queue, DISK_FULL);
  if (!lease) return false;
  try {
    if (diskPauseOf(layout)) return false;
    await setPause(queue, { scope: OFFICE_SCOPE, cause: DISK_FULL, since: Date.now(), ...shortage });
    return true;
  } finally {
    lease.release();
  }
}

export async function resumeIfRoom(workplace: Workplace, pause: Stored<Pause>): Promise<void> {
  const { layout } = workplace;
  if (shortageOf(workplace, true) || !setReserveAside(layout)) return;
  if (refusedWrite(workplace)) return spendReserve(layout);
  await liftPause(layout, pause);
  record(workplace, { type: 'resumed', by: 'intray', detail: 'the disk has room again' });
}

/** False if there is no room for it. */
export function setReserveAside(layout: Layout): boolean {
  const fileAt = (index: number): string => path.join(reserveOf(layout), String(index));
  if (exists(fileAt(RESERVE.files - 1))) return true;
  const written = fits(() => {
    makeDirectory(reserveOf(layout));
    for (let index = 0; index < RESERVE.files; index++) writeVolatile(fileAt(index), noise(RESERVE.bytesEach));
  });
  if (!written) spendReserve(layout);
  return written;
}

export function spendReserve(layout: Layout): void {
  removeTree(reserveOf(layout));
}

const reserveOf = (layout: Layout): string => path.join(layout.run, 'reserve');

/** Another daemon may spend the reserve while this one writes it. */
function fits(write: () => void): boolean {
  return tolerating([...NO_ROOM, 'ENOENT'], () => write() ?? true) === true;
}

/** A filesystem that compresses would keep no room for zeros. */
function noise(length: number): string {
  const words = Uint32Array.from({ length: length / 4 }, () => Math.random() * 2 ** 32);
  return Buffer.from(words.buffer).toString('base64').slice(0, length);
}

const noRoom = defineProblem<Shortage>('disk', {
  en: ({ reason, remedy }) => ({ text: `The office cannot work: ${reason}`, remedy }),
});

export function upkeepProblems(workplace: Workplace): Problem[] {
  // For when no daemon has paused the office: none is up, or it could not write.
  const shortage = shortageOf(workplace);
  const disk = shortage && !diskPauseOf(workplace.layout) ? [noRoom({}, shortage)] : [];
  return [...disk, ...badKeepSettings(workplace.office)];
}
