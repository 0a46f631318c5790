// Looks after a task while it runs: keeps its file current, and stops the run when someone wants it stopped.
import { isDeepStrictEqual } from 'node:util';
import { isManager } from '../office/role.js';
import type { Held } from '../queue/held.js';
import { messagesFor } from '../queue/mail.js';
import type { Job } from '../run/job.js';
import { SECOND } from '../sys/clock.js';
import { withKeys } from '../task/edit.js';
import type { Header } from '../task/header.js';
import type { TaskEvent } from '../task/transitions/table.js';

const LOOK_EVERY_MS = 200;

/** A run that ends sooner is never stamped `doing`, which saves it a sync. */
const STAMP_AFTER_MS = SECOND;

export type Attendance = { signal: AbortSignal; end(): Promise<void> };

export function attend(job: Job, held: Held, shutdown: AbortSignal): Attendance {
  const run = new AbortController();
  const stop = (): void => run.abort();
  const startedAt = performance.now();
  let stamped: Header | undefined;
  let looking: Promise<void> | undefined;

  const look = async (): Promise<void> => {
    await held.mend();
    const condition = held.condition();
    const messages = messagesFor(job.workplace.layout, job.task);
    if (condition === 'gone' || messages.some(({ event }) => endsRun(event, job))) return stop();
    // Usage changes with every turn, and is saved at the end.
    const { usage: _, ...lasting } = job.learned;
    if (
      condition === 'changed' ||
      performance.now() - startedAt < STAMP_AFTER_MS ||
      isDeepStrictEqual(stamped, lasting)
    )
      return;
    await held.rewrite(withKeys(job.task, lasting));
    stamped = lasting;
  };
  const interval = setInterval(() => {
    // A stamp that fails is tried again, and a lost desk is the daemon's to notice.
    looking ??= look()
      .catch(() => {})
      .finally(() => {
        looking = undefined;
      });
  }, LOOK_EVERY_MS);
  shutdown.addEventListener('abort', stop);
  if (shutdown.aborted) stop();

  return {
    signal: run.signal,
    async end() {
      clearInterval(interval);
      shutdown.removeEventListener('abort', stop);
      await looking;
    },
  };
}

export function isCalledOff({ workplace, task }: Job): boolean {
  return messagesFor(workplace.layout, task).some(({ event }) => callsOff(event));
}

function callsOff({ type }: TaskEvent): boolean {
  return type === 'cancel' || type === 'reassign';
}

/** A manager finishes handing work out before it hears of an amendment; half a plan would be worse. */
function endsRun(event: TaskEvent, { role }: Job): boolean {
  return callsOff(event) || (event.type === 'amend' && !isManager(role));
}
