import { Refusal } from '../../sys/errors.js';
import { oneLine } from '../../sys/text.js';
import { phrases } from '../format/phrases.js';
import { misplacedConditions } from '../misplaced.js';
import { refuseIfEnded, type Transition, timeOf, wakingUp } from './change.js';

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
