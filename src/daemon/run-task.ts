// One run, from the taken file to its recorded result.

import { isDeepStrictEqual } from 'node:util';
import { conclude } from '../engine/apply.js';
import { recordAbout } from '../engine/events.js';
import { gatherFacts } from '../engine/facts.js';
import type { Workplace } from '../engine/workplace.js';
import { isManager, type Role } from '../office/role.js';
import { problemOf, routingOf } from '../org/triage.js';
import type { Held } from '../queue/held.js';
import { messagesFor } from '../queue/mail.js';
import { killEarlierRuns, markOf } from '../queue/marks.js';
import { openRunLog } from '../queue/run-logs.js';
import { heldTasks, runRequestOf } from '../queue/run-requests.js';
import { taskCopyOf, withTaskCopy } from '../queue/task-copy.js';
import { secretsOf } from '../run/environment.js';
import type { Job, Perform } from '../run/job.js';
import { SECOND, sleep } from '../sys/clock.js';
import { DISK_TROUBLE, hasCode, MachineFault, messageOf, NO_ROOM, tolerating } from '../sys/errors.js';
import { decide } from '../task/decide.js';
import { withKeys } from '../task/edit.js';
import type { Header } from '../task/header.js';
import { attemptsOf, textOf } from '../task/task.js';
import type { Finish, Result } from '../task/transitions/finish.js';
import type { TaskEvent } from '../task/transitions/table.js';
import type { OpenFile } from './open-file.js';

type Assignment = {
  workplace: Workplace;
  held: Held;
  role: Role;
  perform: Perform;
  /** Set when some program may still have the file open for writing. */
  openFile: OpenFile | undefined;
};

const STOPPED: Result = { end: 'stopped' };
const OUT_OF_RESOURCES = ['EAGAIN', 'ENOMEM', 'EMFILE', 'ENFILE'];
const MOST_IO_ERRORS = 5;

type Begun = Pick<Job, 'task' | 'text'>;

export async function runTask(assignment: Assignment, signal: AbortSignal): Promise<void> {
  const { workplace, held, role, perform } = assignment;
  const begun = await begin(assignment);
  if (!begun) return;
  const job = jobFor(assignment, begun);
  recordAbout(workplace, job.task, 'started', role.name, { detail: `attempt ${attemptsOf(job.task) + 1}` });
  const watch = watchTask(job, held, signal);
  const ending = await withTaskCopy(workplace.layout, held, job, () => perform(job, watch.signal)).catch(
    (error: unknown) => (watch.signal.aborted ? STOPPED : endingOf(error)),
  );
  await assignment.openFile?.awaitClose(watch.signal);
  await watch.end();
  // Neither is worth the result.
  tolerating(DISK_TROUBLE, job.log.close);
  tolerating(DISK_TROUBLE, () => held.desk.forgetProcess(held.claim.take));
  const result = ending.end === 'stopped' && watch.signal.aborted ? STOPPED : resultOf(job, ending);
  await recordResult(job, held, result, signal);
}

/** A machine that is out of room, processes or memory is no fault of the task. */
function endingOf(error: unknown): Result {
  const couldNotStart = /^spawn/.test((error as NodeJS.ErrnoException | undefined)?.syscall ?? '');
  const isShortage =
    error instanceof MachineFault ||
    hasCode(error, ...NO_ROOM) ||
    (couldNotStart && hasCode(error, ...OUT_OF_RESOURCES));
  return isShortage ? { end: 'stopped', setback: messageOf(error) } : { end: 'failed', cause: messageOf(error) };
}

/** For a run that nobody asked to stop. Runners mask their output as it comes; a library handler's is masked here. */
function resultOf({ supervision: { secrets } }: Job, ending: Result): Result {
  if (ending.end !== 'stopped') return secrets.maskStrings(ending);
  if (ending.isPlanned) return STOPPED;
  return { end: 'stopped', setback: secrets.mask(ending.setback ?? 'The run was cut short. Its log may say why.') };
}

/** Gives the task as it starts, or puts it down. The inbox's look is too old to go by: a budget may have run out since. */
async function begin({ workplace, held, role }: Assignment): Promise<Begun | undefined> {
  const found = held.read()?.task;
  if (!found || found.assignee !== role.name || problemOf(workplace, found)) return void held.putBack();
  const hasMail = messagesFor(workplace.layout, found).length > 0;
  const routing = hasMail ? undefined : routingOf(workplace, found);
  const task = hasMail || routing ? undefined : decide(found, { type: 'start' }, gatherFacts(workplace, found)).task;
  if (task?.state !== 'doing')
    return void (await conclude(workplace, held, found, routing ?? { type: 'review' }, 'intray'));
  // The file must hold the reports that the run is given. Otherwise nothing is written on the way to the start.
  if (task.document.body === found.document.body) return { task, text: textOf(found) };
  return (await held.rewrite(task)) === 'intact' ? { task, text: textOf(task) } : void held.putBack();
}

function jobFor({ workplace, held, role }: Assignment, { task, text }: Begun): Job {
  const { layout } = workplace;
  const { take } = held.claim;
  const [secrets, log] = [secretsOf(role), openRunLog(layout, task, take)];
  const beforeStart = async (pid: number): Promise<void> => {
    held.desk.recordProcess(take, pid);
    // Any earlier run ended in a rewrite, which leaves `take:` behind.
    if (task.header.take !== undefined) await killEarlierRuns(layout, held);
  };
  return {
    workplace,
    role,
    task,
    text,
    take,
    actor: { kind: 'run', role: role.name, file: taskCopyOf(held) },
    supervision: { mark: markOf(layout, held), beforeStart, secrets },
    // A program's bytes are masked as they come. Text is from an agent or a library handler.
    log: { ...log, write: (text) => log.write(typeof text === 'string' ? secrets.mask(text) : text) },
    learned: {},
  };
}

/** Joins how the run ended with what it asked for while it ran. */
function finishOf({ workplace, take, learned, log }: Job, result: Result): Finish {
  const { layout, queue } = workplace;
  if (result.end === 'stopped') return { result, learned };
  const verdict = runRequestOf(layout, take, 'verdict');
  return {
    result: verdict ? { ...verdict, report: result.report, final: true } : result,
    subtasks: heldTasks(queue, take).map(({ id }) => id),
    question: runRequestOf(layout, take, 'question'),
    limitReached: runRequestOf(layout, take, 'limitReached'),
    learned,
    log: log.path,
  };
}

/** A result may have cost hours, so it waits for room on the disk, and outlasts an I/O error or two. */
async function recordResult(job: Job, held: Held, result: Result, signal: AbortSignal): Promise<void> {
  const { workplace, task, role } = job;
  for (let ioErrors = 0; ; ) {
    const { rewrites } = held;
    try {
      // A cancel that was accepted holds, even if the work was over before the run could be stopped.
      const finish = finishOf(job, isCalledOff(job) ? STOPPED : result);
      return void (await conclude(workplace, held, task, { type: 'finish', ...finish }, role.name));
    } catch (error) {
      const mayPass = hasCode(error, ...NO_ROOM) || (hasCode(error, 'EIO') && ++ioErrors <= MOST_IO_ERRORS);
      // Once the result is written, recovery can do the rest.
      if (!mayPass || signal.aborted || held.rewrites > rewrites) throw error;
      await sleep(SECOND, signal);
    }
  }
}

const LOOK_EVERY_MS = 200;

/** A run that ends sooner is never stamped `doing`, which saves it a sync. */
const STAMP_AFTER_MS = SECOND;

/** Keeps a running task's file current. Its signal aborts when someone wants the run stopped. */
function watchTask(job: Job, held: Held, shutdown: AbortSignal): { signal: AbortSignal; end(): Promise<void> } {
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
    const isYoung = performance.now() - startedAt < STAMP_AFTER_MS;
    if (condition === 'changed' || isYoung || isDeepStrictEqual(stamped, lasting)) return;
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

function isCalledOff({ workplace, task }: Job): boolean {
  return messagesFor(workplace.layout, task).some(({ event }) => callsOff(event));
}

function callsOff({ type }: TaskEvent): boolean {
  return type === 'cancel' || type === 'reassign';
}

/** A manager finishes handing work out before it hears of an amendment; half a plan would be worse. */
function endsRun(event: TaskEvent, { role }: Job): boolean {
  return callsOff(event) || (event.type === 'amend' && !isManager(role));
}
