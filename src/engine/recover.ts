// Puts a dead desk's tasks back. Any process may; it is safe to repeat and to race.
import path from 'node:path';
import { type DeskMonitor, whereaboutsOfDesk } from '../queue/desks.js';
import { isRunTake, parseFileName } from '../queue/file-names.js';
import type { Held } from '../queue/held.js';
import { scanStill } from '../queue/locate.js';
import { fenceOff } from '../queue/marks.js';
import { clearRunRequests, runRequestsOf } from '../queue/run-requests.js';
import { takeOver } from '../queue/take.js';
import { exists, list } from '../sys/read.js';
import { removeTree } from '../sys/write.js';
import { STATES } from '../task/task.js';
import type { TaskEvent } from '../task/transitions/table.js';
import { conclude, resume } from './apply.js';
import type { Workplace } from './workplace.js';

export async function recover(workplace: Workplace, monitor: DeskMonitor): Promise<void> {
  const { layout, queue } = workplace;
  const desk = await queue.desk();
  const dead = new Set(monitor.deadDesks(desk.name));
  for (const name of dead) await fenceOff(layout, name);
  const faults: unknown[] = [];
  for (const file of list(layout.doing)) {
    const { claim } = parseFileName(file);
    if (!claim || desk.takes.has(claim.take)) continue;
    // One of our own that we are not looking after was left by an I/O error, or saved again by an editor.
    if (claim.desk !== desk.name && !dead.has(claim.desk)) {
      if (exists(path.join(layout.desks, claim.desk))) continue;
      await fenceOff(layout, claim.desk);
      dead.add(claim.desk);
    }
    try {
      const wasMoved = whereaboutsOfDesk(layout, claim.desk) === 'moved';
      const held = desk.takes.has(claim.take) ? undefined : takeOver(queue, desk, file);
      if (held) await settle(workplace, held, wasMoved).finally(() => held.release());
    } catch (fault) {
      // It is tried again next time, and must not hold up the files behind it.
      faults.push(fault);
    }
  }
  for (const name of dead) removeTree(path.join(layout.desks, name));
  if (faults.length > 0) throw faults[0];
}

async function settle(workplace: Workplace, held: Held, wasMoved: boolean): Promise<unknown> {
  const task = held.read('doing')?.task;
  const recorded = task?.header.take === held.claim.take && STATES.find((state) => state === task.header.status);
  if (recorded && recorded !== 'doing') {
    const decided = held.read(recorded)?.task;
    if (decided) return resume(workplace, held, decided);
  }
  // A run that was cut short by the office's move is not at fault.
  const event: TaskEvent = wasMoved ? { type: 'finish', result: { end: 'stopped' } } : { type: 'interrupt' };
  if (task && isRunTake(held.claim.take)) return conclude(workplace, held, task, event, 'intray');
  return held.putBack();
}

/** Drops what runs asked for whose task a person has since taken away. */
export function clearOrphanedRunRequests({ layout }: Workplace): void {
  const takes = list(runRequestsOf(layout));
  if (takes.length === 0) return;
  const { found, still } = scanStill(layout, () => list(layout.doing).map((file) => parseFileName(file).claim?.take));
  if (still) for (const take of takes) if (!found.includes(take)) clearRunRequests(layout, take);
}
