// Changes a task wherever it is. One that a live process holds is not taken from it: that process is left a message.
import { DeskMonitor, seemsAlive } from '../queue/desks.js';
import type { GoodEntry } from '../queue/entry.js';
import { isRunTake } from '../queue/file-names.js';
import { leaveMessage } from '../queue/mail.js';
import { SECOND, sleep } from '../sys/clock.js';
import { Refusal } from '../sys/errors.js';
import { exists } from '../sys/read.js';
import { defineProblem, refusalOf } from '../task/problem.js';
import { openSubtasksOf } from '../task/task.js';
import type { TaskEvent } from '../task/transitions/table.js';
import { apply, type Placed } from './apply.js';
import { findAgain } from './find.js';
import { recover } from './recover.js';
import { deliverLeftoverMail } from './wake.js';
import type { Workplace } from './workplace.js';

/** `message` is the file of a message that the task's owner has yet to act on. */
export type Sent = Placed & { message?: string };

/** These still make sense whenever the owner gets to them. */
const CAN_WAIT: TaskEvent['type'][] = ['cancel', 'amend', 'reassign', 'note', 'alert'];
const PATIENCE_MS = 10 * SECOND;

const stillRunning = defineProblem('refused.running', {
  en: (_, { task }) => ({ text: `${task?.id} is running. To stop it: intray cancel ${task?.id}` }),
  ja: '実行中です。止めるには `中止` と送ってください。',
});

export async function steer(workplace: Workplace, found: GoodEntry, event: TaskEvent, by: string): Promise<Sent> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let entry: GoodEntry | undefined = found; entry; entry = await findAgain(workplace, entry)) {
    const { claim, task } = entry;
    const recoverDesks = (): Promise<void> => recover(workplace, new DeskMonitor(workplace.layout));
    if (claim && !seemsAlive(workplace.layout, claim.desk)) await recoverDesks();
    // A subtask that a dead desk has would hear of a cancel only once a daemon is up. A fault there is not this task's.
    else if (openSubtasksOf(task).length > 0) await recoverDesks().catch(() => {});
    if (!claim) {
      const placed = await apply(workplace, entry, event, by);
      if (placed) return placed;
    } else if (!exists(entry.path)) continue;
    else if (CAN_WAIT.includes(event.type)) return post(workplace, entry, event, by);
    else if (isRunTake(claim.take)) throw refusalOf(stillRunning({ task }, {}));
    if (Date.now() > deadline) throw new Refusal(`${task.id} is being changed by another process. Try again.`);
    await sleep(5);
  }
  throw new Refusal(`${found.task.id} has gone: its file was moved away, deleted or broken.`);
}

/** For a caller that has work to do before it steers. */
export function refuseIfRunning({ layout }: Workplace, { claim, task }: GoodEntry): void {
  if (claim && isRunTake(claim.take) && seemsAlive(layout, claim.desk)) throw refusalOf(stillRunning({ task }, {}));
}

/** Waits, for a while, until a message has been acted on. */
export async function confirmed(workplace: Workplace, steered: Sent): Promise<Sent> {
  const deadline = Date.now() + PATIENCE_MS;
  while (steered.message && Date.now() < deadline) {
    await sleep(20);
    const entry = exists(steered.message) ? undefined : await findAgain(workplace, steered);
    if (entry && (!entry.claim || entry.path !== steered.path)) return { task: entry.task, path: entry.path };
  }
  return steered;
}

async function post(workplace: Workplace, entry: GoodEntry, event: TaskEvent, by: string): Promise<Sent> {
  const message = await leaveMessage(workplace.queue, entry.task, event, by);
  // The owner may have put the task down just before the message arrived.
  if (!exists(entry.path)) await deliverLeftoverMail(workplace);
  return { task: entry.task, path: entry.path, message };
}
