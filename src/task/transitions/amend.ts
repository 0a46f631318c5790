import { phrases } from '../format/phrases.js';
import { misplacedConditions } from '../misplaced.js';
import { type Transition, timeOf, wakingUp } from './change.js';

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
