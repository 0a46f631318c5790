import { Refusal } from '../../sys/errors.js';
import { oneLine } from '../../sys/text.js';
import { briefingFor } from '../briefing.js';
import { misplacedConditions } from '../conditions.js';
import { phrases } from '../format/phrases.js';
import { defineProblem, refusalOf } from '../problem.js';
import { attemptsOf, type Task } from '../task.js';
import { waitsOf } from '../waits/table.js';
import { ending, NOT_SUSPENDED, refuseIfEnded, type Transition, timeOf, wakingUp } from './change.js';

/** Begins a run, with the reports that the task was waiting for. */
export const start: Transition<object> = (task, _event, facts) => {
  if (waitsOf(task, facts).length > 0) return { to: 'queue' };
  const { sections, set } = briefingFor(task, facts);
  return { to: 'doing', sections, set: { ...NOT_SUSPENDED, ...set, started_at: timeOf(task, facts) } };
};

const CAUSE = 'Its daemon died during the run.';

/** A run whose daemon died. It counts, so that a task that kills its daemon cannot do so for ever. */
export const interrupt: Transition<object> = (task, _event, facts) => {
  const attempts = attemptsOf(task) + 1;
  if (attempts < facts.role.attempts)
    return { to: 'inbox', set: { attempts, last_error: CAUSE, interrupted: attempts } };
  const change = ending(task, facts, 'failed', CAUSE);
  return { ...change, set: { ...change.set, attempts, last_error: undefined } };
};

export function wasInterrupted(task: Task): boolean {
  return task.header.interrupted === attemptsOf(task);
}

/** Looks again at what a task is waiting for. */
export const review: Transition<object> = (task) => ({
  to: task.state === 'inbox' || task.state === 'waiting' ? 'queue' : task.state,
});

export const cancel: Transition<{ reason: string }> = (task, { reason }, facts) => {
  refuseIfEnded(task);
  return ending(task, facts, 'cancelled', reason);
};

const alreadyQueued = defineProblem('refused.queued', {
  en: (_, { task }) => ({ text: `${task?.id} is already in the queue.` }),
  ja: 'すでに順番待ちです。',
});

const stillWaiting = defineProblem<{ waiting_for?: string }>('refused.waiting', {
  en: ({ waiting_for = 'approval' }, { task }) => ({
    text: `${task?.id} is waiting for ${waiting_for}. See: intray show ${task?.id}`,
  }),
  ja: '待機中です。理由は `状況` で確認できます。',
});

/** Runs a finished task again, cuts a backoff short, or gives back a task that was taken by hand. */
export const retry: Transition<object> = (task) => {
  const { retry_at, waiting_for } = task.header;
  if (task.state === 'inbox') throw refusalOf(alreadyQueued({ task }, {}));
  if (task.state === 'waiting' && !retry_at) {
    throw refusalOf(stillWaiting({ task }, { waiting_for }));
  }
  // Subtasks that were cancelled along with it have ended too, so a manager gets their reports.
  return { to: 'queue', set: { retry_at: undefined, status: 'waiting' } };
};

/** Gives the task to another role, which starts afresh. `from` is set when the orchestrator routes it. */
export const reassign: Transition<{ role: string; from?: string }> = (task, { role, from }) => {
  refuseIfEnded(task);
  const afresh = { attempts: undefined, last_error: undefined, retry_at: undefined, conversation: undefined };
  return {
    to: 'queue',
    set: { ...afresh, assignee: role, from: task.header.from ?? from },
    needsNewApproval: from === undefined,
  };
};

/** Makes a finished task, handed out by hand, the subtask of a new task for the manager that it came from. */
export const passUp: Transition<{ parent: string }> = (task, { parent }) => {
  if (task.state !== 'done' || task.header.parent) throw new Refusal(`${task.id} needs no passing up.`);
  return { to: 'done', set: { parent } };
};

export const archive: Transition<object> = (task) => {
  if (task.state !== 'done') throw new Refusal(`${task.id} is not in done/.`);
  return { to: 'archive', set: { outcome: task.outcome } };
};

/** Adds a correction. A task that ended while the correction was on its way runs again. */
export const amend: Transition<{ text: string }> = (task, { text }, facts) => {
  const asksForApproval = misplacedConditions(text, true).some(({ condition }) => condition === 'approval');
  return {
    to: wakingUp(task),
    set: { retry_at: undefined, ...(asksForApproval && { approval: 'required' }) },
    sections: [{ heading: `${phrases[facts.language].amendment} (${timeOf(task, facts)})`, text }],
    needsNewApproval: true,
  };
};

export const answer: Transition<{ text: string }> = (task, { text }, facts) => {
  if (task.state !== 'waiting' || task.header.asked === undefined) {
    throw new Refusal(`${task.id} has no open question. To add to its request, use: intray amend ${task.id} "..."`);
  }
  // The asker hears the answer at once, even if subtasks are still out.
  const to = task.header.held_because ? 'queue' : 'inbox';
  return { to, set: { asked: undefined }, sections: [{ heading: phrases[facts.language].answer, text }] };
};

/** Tells a manager that one of its subtasks has stalled. */
export const alert: Transition<{ text: string }> = (task, { text }, facts) => {
  refuseIfEnded(task);
  return { to: wakingUp(task), sections: [{ heading: phrases[facts.language].stalled, text }] };
};

const MAX_NOTES = 20;

/** Keeps what a run remembered, for the manager who gets its report. */
export const note: Transition<{ text: string }> = (task, { text }) => {
  const notes = new Set([...(task.header.remembered ?? []), oneLine(text, 500)]);
  return { to: task.state, set: { remembered: [...notes].slice(-MAX_NOTES) } };
};

/** A resumed conversation remembers delegating, so it must be told that nothing came of it. */
export const discard: Transition<{ subtasks: string[] }> = (task, { subtasks }, facts) => {
  refuseIfEnded(task);
  const words = phrases[facts.language];
  const text = [words.delegateAgain, '', ...subtasks.map((subtask) => `- ${subtask}`)].join('\n');
  return { to: task.state, sections: [{ heading: words.discarded, text }] };
};
