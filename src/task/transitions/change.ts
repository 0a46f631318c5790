import { oneLine } from '../../sys/text.js';
import { formatTime } from '../../sys/zone.js';
import type { Facts } from '../facts.js';
import type { Section } from '../format/body.js';
import { phrases } from '../format/phrases.js';
import type { Header, Outcome } from '../header.js';
import { defineProblem, refusalOf } from '../problem.js';
import type { State, Task } from '../task.js';

/** What a transition wants done to a task. */
export type TaskChange = {
  /** `queue` is waiting/ while there is something to wait for, and else inbox/. */
  to: State | 'queue';
  /** A key set to undefined is removed. */
  set?: Header;
  sections?: Section[];
  report?: string;
  /** Where the whole report is, should it have to be cut. */
  log?: string;
  /** The text changes in a way that an earlier approval does not cover. */
  needsNewApproval?: boolean;
};

/** Throws a Refusal when the event makes no sense for the task as it stands. */
export type Transition<Event> = (task: Task, event: Event, facts: Facts) => TaskChange;

export const NOT_SUSPENDED: Header = {
  retry_at: undefined,
  asked: undefined,
  held_because: undefined,
  budget_extended: undefined,
};

export function timeOf(task: Task, facts: Facts): string {
  return formatTime(facts.now, task.zone);
}

/** Ends the task in any way but success, with the reason at the top of its report. */
export function ending(
  task: Task,
  facts: Facts,
  outcome: Exclude<Outcome, 'succeeded'>,
  reason: string,
  output: string = '',
): TaskChange {
  return {
    to: 'done',
    set: { ...NOT_SUSPENDED, outcome, outcome_reason: oneLine(reason, 500), finished_at: timeOf(task, facts) },
    report: `**${phrases[facts.language][outcome]}:** ${reason}\n\n${output}`,
  };
}

export const alreadyEnded = defineProblem<{ outcome: Outcome; isTooLate?: boolean }>('refused.ended', {
  en: ({ outcome, isTooLate }, { task }) => ({
    text: `${task?.id} ${isTooLate ? `ended as ${outcome} before it could be stopped` : `has already ended as ${outcome}`}.`,
  }),
  ja: 'すでに終了しています。',
});

export function refuseIfEnded(task: Task): void {
  if (task.outcome) throw refusalOf(alreadyEnded({ task }, { outcome: task.outcome }));
}

/** A manager hears news at once, without waiting for its subtasks. One that waits for a person hears it afterwards. */
export function wakingUp({ header, state }: Task): TaskChange['to'] {
  // What was taken by hand is never taken back.
  if (state === 'doing') return 'doing';
  return header.subtasks && !header.asked && !header.held_because ? 'inbox' : 'queue';
}
