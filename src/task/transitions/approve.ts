import { Refusal } from '../../sys/errors.js';
import type { Facts } from '../facts.js';
import { approvalHash } from '../fingerprints.js';
import { phrases } from '../format/phrases.js';
import { defineProblem, kindOf, needsPerson, refusalOf } from '../problem.js';
import { hasEnded, openSubtasksOf, type Task } from '../task.js';
import { awaitingAnswer, isHeldByHand, overBudget } from '../waits/person.js';
import { waitsOf } from '../waits/table.js';
import { dependenciesOf, missingOf, unsuccessfulDependencies } from '../waits/tasks.js';
import type { Wait } from '../waits/wait.js';
import { ending, refuseIfEnded, type TaskChange, type Transition } from './change.js';

/** `hash` is that of the text that the person saw, where they saw it some time ago. */
export const approve: Transition<{ hash?: string }> = (task, { hash }, facts) => {
  const kind = kindOf(decisionOf(task, facts));
  if (hash !== undefined && hash !== approvalHash(task)) {
    throw new Refusal(`${task.id} has changed since you saw it. Read it again: intray show ${task.id}`);
  }
  if (kind === 'budget') return { to: 'inbox', set: { budget_extended: `${facts.overdraft?.scope} ${facts.now}` } };
  // Only what the person was asked about is settled. Anything else is asked next.
  const { set, sections } = kind === 'tasks' ? goingOnWithout(task, facts) : goAhead(task, facts);
  return { to: 'queue', set: { status: 'waiting', ...set }, sections };
};

function goingOnWithout(task: Task, facts: Facts): Partial<TaskChange> {
  const { briefed = [], waived = [] } = task.header;
  const unsuccessful = unsuccessfulDependencies(task, facts).map(({ id }) => id);
  const asks = unsuccessful.length > 0 && task.header.on_dependency_rejected !== 'continue';
  if (asks) return { set: { waived: [...waived, ...unsuccessful] } };
  return { set: { briefed: [...briefed, ...missingOf([...dependenciesOf(task), ...openSubtasksOf(task)], facts)] } };
}

function goAhead(task: Task, facts: Facts): Partial<TaskChange> {
  const { held_because, limits_extended = 0 } = task.header;
  if (!held_because)
    return task.state === 'waiting' && isHeldByHand(task) ? {} : { set: { approved: approvalHash(task) } };
  // It was held before any run, so it met no limit, and one approval settles all that was asked.
  if (!task.header.started_at) return { set: { held_because: undefined, approved: approvalHash(task) } };
  const words = phrases[facts.language];
  return {
    set: { held_because: undefined, limits_extended: limits_extended + 1 },
    sections: [{ heading: words.approved, text: words.goOn }],
  };
}

export const reject: Transition<{ reason: string }> = (task, { reason }, facts) => {
  decisionOf(task, facts);
  const request = requestOutOfBudget(task, facts);
  if (request) {
    throw new Refusal(`The budget of the whole request is used up. To end the request: intray cancel ${request}`);
  }
  return ending(task, facts, 'rejected', reason);
};

/** The request whose budget has parked this subtask. Ending the subtask alone would leave the rest of it waiting. */
export function requestOutOfBudget(task: Task, facts: Facts): string | undefined {
  const request = overBudget.matches(waitsOf(task, facts)[0]) ? facts.overdraft?.request : undefined;
  if (request === undefined || request === task.id) return undefined;
  return facts.sightings(request).some(({ state }) => !hasEnded(state)) ? request : undefined;
}

const nothingToDecide = defineProblem('refused.no-decision', {
  en: (_, { task }) => ({ text: `${task?.id} is not waiting for a decision. See: intray show ${task?.id}` }),
  ja: '判断待ちではありません。',
});

/** The wait that a person is being asked to decide. */
function decisionOf(task: Task, facts: Facts): Wait {
  refuseIfEnded(task);
  const wait = waitsOf(task, facts).find((candidate) => needsPerson(candidate) && !awaitingAnswer.matches(candidate));
  if (!wait) throw refusalOf(nothingToDecide({ task }, {}));
  return wait;
}
