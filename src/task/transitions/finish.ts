import { HOUR, MINUTE, SECOND } from '../../sys/clock.js';
import { oneLine } from '../../sys/text.js';
import { formatTime } from '../../sys/zone.js';
import type { Facts } from '../facts.js';
import { reportOf } from '../format/body.js';
import { phrases } from '../format/phrases.js';
import type { Header } from '../header.js';
import { attemptsOf, bodyOf, openSubtasksOf, type Task } from '../task.js';
import { ending, NOT_SUSPENDED, refuseIfEnded, type TaskChange, type Transition, timeOf } from './change.js';

export type Result =
  | { end: 'succeeded'; report: string }
  /** A `final` failure is not retried. */
  | { end: 'failed'; cause: string; report?: string; final?: boolean }
  | { end: 'rejected'; cause: string; report?: string }
  /**
   * Cut short through no fault of the task, so it costs no attempt. Unless someone asked for that, or it `isPlanned`,
   * it is a `setback`, and this is its cause.
   */
  | { end: 'stopped'; setback?: string; isPlanned?: boolean };

/** What a run asked for while it ran. */
type Requests = { subtasks?: string[]; question?: string; limitReached?: string };

export type Finish = Requests & {
  result: Result;
  /** Keys that the run found out, such as its conversation and usage. */
  learned?: Header;
  /** Absent for work done by hand. */
  log?: string;
  /** The run was on a text that has changed since. */
  overtaken?: boolean;
};

const BACKOFF_FACTOR = 4;
const LONGEST_SETBACK_MS = 5 * MINUTE;
const MAX_OVERTAKEN = 3;
const MAX_QUESTION_LENGTH = 2000;

/** Records the end of a run, or of work done by hand. */
export const finish: Transition<Finish> = (task, event, facts) => {
  refuseIfEnded(task);
  const change = changeFor(task, event, facts);
  return {
    ...change,
    log: event.log,
    set: { ...event.learned, overtaken: undefined, setbacks: undefined, interrupted: undefined, ...change.set },
  };
};

function changeFor(task: Task, event: Finish, facts: Facts): TaskChange {
  const { result } = event;
  if (result.end === 'stopped') {
    if (event.overtaken) return rerun(task);
    // A pause or a budget holds the task back already, and says why.
    return result.setback && !facts.pause && !facts.overdraft
      ? postponed(task, result.setback, facts)
      : { to: 'inbox' };
  }
  const attempts = attemptsOf(task) + 1;
  const final = result.end === 'rejected' || (result.end === 'failed' && result.final === true);
  const isByHand = event.log === undefined;
  const hasOpenWork = !isByHand && (!!event.subtasks?.length || openSubtasksOf(task).length > 0);
  // A refused `delegate` often fails the command that called it; the limit is still the real cause.
  if (event.limitReached || (!final && event.question) || (result.end === 'succeeded' && hasOpenWork)) {
    return suspension(task, event, result.report ?? '', facts);
  }
  if (result.end === 'succeeded') {
    const set: Header = { ...NOT_SUSPENDED, outcome: 'succeeded', attempts, finished_at: timeOf(task, facts) };
    // With nothing to add, a report that was written into the file by hand stays the report.
    const isWritten = isByHand && reportOf(bodyOf(task)) !== '';
    const report = result.report.trim() ? result.report : isWritten ? undefined : phrases[facts.language].noReport;
    return { to: 'done', set: { ...set, last_error: undefined }, report };
  }
  if (final || attempts >= facts.role.attempts) {
    const change = ending(task, facts, result.end, result.cause, result.report);
    return { ...change, set: { ...change.set, attempts, last_error: undefined } };
  }
  const retryAt = facts.now + Math.min(HOUR, facts.role.backoff * BACKOFF_FACTOR ** (attempts - 1));
  const set = { attempts, last_error: oneLine(result.cause, 500), retry_at: formatTime(retryAt, task.zone, true) };
  return { to: 'queue', set };
}

/** With no attempt spent, only a growing gap keeps a lasting cause from running the task without end. */
function postponed({ header, zone }: Task, cause: string, facts: Facts): TaskChange {
  const setbacks = (header.setbacks ?? 0) + 1;
  const retryAt = facts.now + Math.min(LONGEST_SETBACK_MS, SECOND * 2 ** (setbacks - 1));
  return { to: 'queue', set: { setbacks, last_error: oneLine(cause, 500), retry_at: formatTime(retryAt, zone, true) } };
}

/** A program that keeps writing to a task would otherwise have it run for ever. */
function rerun({ header }: Task): TaskChange {
  const overtaken = (header.overtaken ?? 0) + 1;
  if (overtaken < MAX_OVERTAKEN) return { to: 'inbox', set: { overtaken } };
  const held_because = `its file changed during each of ${overtaken} runs (a run must print its report, not write it there)`;
  return { to: 'queue', set: { held_because } };
}

/** The run is over but the task is not: it waits, holding no process. */
function suspension(task: Task, requests: Requests, progress: string, facts: Facts): TaskChange {
  const words = phrases[facts.language];
  const { question, limitReached, subtasks = [] } = requests;
  const all = [...(task.header.subtasks ?? []), ...subtasks];
  const waitsForSubtasks = subtasks.length > 0 || openSubtasksOf(task).length > 0;
  return {
    to: 'queue',
    set: {
      ...(waitsForSubtasks && { subtasks: all, rounds: (task.header.rounds ?? 0) + 1 }),
      ...(subtasks.length > 0 && { delegations: (task.header.delegations ?? 0) + 1 }),
      asked: question && oneLine(question, MAX_QUESTION_LENGTH),
      held_because: limitReached,
      // The run did its part, so the next one has all its attempts.
      attempts: undefined,
      last_error: undefined,
    },
    sections: [
      { heading: words.progress, text: progress },
      { heading: words.question, text: question ?? '' },
    ].filter(({ text }) => text.trim() !== ''),
  };
}
