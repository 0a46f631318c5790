// The event log: who did what, and when. The task files are the truth; this is their history.

import { appendToJournal, journalDays, readJournalDay } from '../queue/journal.js';
import { oneLine } from '../sys/text.js';
import type { Decision } from '../task/decide.js';
import type { Task } from '../task/task.js';
import type { TaskEvent } from '../task/transitions/table.js';
import type { OfficeEvent, Workplace } from './workplace.js';

export type { OfficeEvent };

export const EVENTS = 'events';

export function record(workplace: Workplace, event: Omit<OfficeEvent, 'at'> & { at?: string }): void {
  const dated = {
    ...event,
    at: event.at ?? new Date().toISOString(),
    detail: event.detail && oneLine(event.detail, 300),
  };
  const desk = workplace.queue.openDesk;
  try {
    if (desk) appendToJournal(workplace.layout, desk, EVENTS, dated);
  } catch {
    // The change is made, so a log that cannot be written must not make it look undone.
  }
  for (const listener of workplace.listeners) listener(dated);
}

/** Give `at` from before the move: what the move sets going may be recorded first. */
export function recordAbout(
  workplace: Workplace,
  task: Task,
  type: string,
  by: string,
  more: Partial<Pick<OfficeEvent, 'detail' | 'at'>> = {},
): void {
  record(workplace, { type, by, task: task.id, role: task.assignee, title: task.title, state: task.state, ...more });
}

function isWhole(event: OfficeEvent): boolean {
  return !!event.type && !!event.by && Object.values(event).every((value) => typeof value === 'string');
}

export type EventFilter = { task?: string; role?: string /** ISO time in UTC. */; since?: string; limit?: number };

/** The latest events, oldest first. It reads back only as many days as it needs. */
export function readEvents(
  { layout }: Workplace,
  { task, role, since = '', limit = Infinity }: EventFilter,
): OfficeEvent[] {
  let events: OfficeEvent[] = [];
  for (const day of journalDays(layout, EVENTS).reverse()) {
    if (events.length >= limit || day < since.slice(0, 10)) break;
    events = readJournalDay<OfficeEvent>(layout, EVENTS, day, JSON.stringify(task ?? 'at'))
      .filter(isWhole)
      .filter((event) => (!task || event.task === task) && (!role || event.role === role) && event.at >= since)
      .concat(events);
  }
  return events.slice(-limit);
}

// How a decision reads in the event log.

export type Step = Decision & { event: TaskEvent; by: string; before: Task };

/** Events that have a word of their own. The others are told by where they leave the task. */
const WORDS: Partial<Record<TaskEvent['type'], string>> = {
  alert: 'alerted',
  amend: 'amended',
  answer: 'answered',
  approve: 'approved',
  archive: 'archived',
  discard: 'discarded',
  interrupt: 'interrupted',
  note: 'noted',
  passUp: 'passed up',
  reassign: 'reassigned',
  retry: 'retried',
};

export function recordStep(workplace: Workplace, step: Step, at: string): void {
  if (step.task === step.before) return;
  const [type, detail] = describe(step);
  recordAbout(workplace, step.task, type, step.by, { detail, at });
}

function describe({ event, before, task }: Step): [type: string, detail?: string] {
  const { outcome_reason, waiting_for, last_error, retry_at } = task.header;
  if (task.outcome && !before.outcome) return [task.outcome, outcome_reason];
  const word = WORDS[event.type];
  if (word) return [word, 'text' in event ? event.text : undefined];
  if (event.type === 'finish' && retry_at) return ['retrying', last_error];
  if (task.state === 'waiting') return ['waiting', `for ${waiting_for}`];
  if (task.state === 'doing') return ['claimed'];
  return [event.type === 'finish' ? 'requeued' : 'ready'];
}
