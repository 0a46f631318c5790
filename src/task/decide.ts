// The only code that chooses a task's state. It is pure.
import { formatTime } from '../sys/zone.js';
import { withKeys, withText } from './edit.js';
import type { Facts } from './facts.js';
import { approvalHash } from './fingerprints.js';
import { phrases } from './format/phrases.js';
import type { Header } from './header.js';
import { isId } from './name.js';
import { inEnglish, needsPerson } from './problem.js';
import { hasEnded, openSubtasksOf, type State, type Task, taskOf } from './task.js';
import { ending, NOT_SUSPENDED, type TaskChange, type Transition } from './transitions/change.js';
import { type TaskEvent, transitions } from './transitions/table.js';
import { isHeldByHand } from './waits/person.js';
import { waitsOf } from './waits/table.js';
import { unsuccessfulDependencies } from './waits/tasks.js';
import type { Wait } from './waits/wait.js';

/** `task` is the same object as before when nothing changes. */
export type Decision = { task: Task; effects: Effect[] };

/** An old file that came back is only held by these. An approval counts once the person has been told why. */
const WOULD_RUN: TaskEvent['type'][] = ['start', 'interrupt', 'approve'];

export function decide(task: Task, event: TaskEvent, facts: Facts): Decision {
  const cameBack = returnIn(task, event, facts);
  if (!cameBack) return decideOn(task, event, facts);
  const held = decideOn(heldOnReturn(task, cameBack.newName), { type: 'review' }, facts);
  return WOULD_RUN.includes(event.type) ? held : decideOn(held.task, event, facts);
}

/** Work that is under way, or has just been done, is never thrown away for the sake of another file. */
export function returnIn(task: Task, { type }: TaskEvent, facts: Facts): Facts['cameBack'] {
  const isAtRest = task.state === 'inbox' || task.state === 'waiting';
  return type === 'interrupt' || (isAtRest && type !== 'finish') ? facts.cameBack : undefined;
}

/** For a task that has been through `decide` already. */
export function decideOn(task: Task, event: TaskEvent, facts: Facts): Decision {
  const transition = transitions[event.type] as Transition<TaskEvent>;
  const current = hasEnded(task.state) ? task : reopened(task, facts);
  const change = transition(current, event, facts);
  const isReopening = hasEnded(task.state) && (change.to === 'queue' || !hasEnded(change.to));
  const next = carryOut(isReopening ? reopened(task, facts) : current, change, facts);
  // A look that changes nothing else leaves a reopened file as it is.
  const decided = next === current ? task : next;
  return { task: decided, effects: effectsOf(decided, facts) };
}

function carryOut(task: Task, change: TaskChange, facts: Facts): Task {
  const edited = withText(task, change, phrases[facts.language]);
  const state = change.to === 'queue' ? queueStateOf(task) : change.to;
  const keys = change.set ?? {};
  let next = withKeys(edited, change.to === 'queue' ? keys : { ...placement(task, state), ...keys }, state);
  // Answers and reports that intray adds do not undo an approval; running a finished task again does.
  const staysApproved = next.header.approved && !change.needsNewApproval && !hasEnded(state);
  if (staysApproved && next.header.approved === approvalHash(task))
    next = withKeys(next, { approved: approvalHash(next) });
  return change.to === 'queue' ? queued(next, task.state, facts) : next;
}

/** Which waits count: a task that comes from inbox/ is held only by its conditions. */
function queueStateOf(task: Task): State {
  return task.state === 'inbox' ? 'inbox' : 'waiting';
}

function queued(task: Task, from: State, facts: Facts): Task {
  const [abandonedFor] = task.header.on_dependency_rejected === 'abandon' ? unsuccessfulDependencies(task, facts) : [];
  if (abandonedFor) {
    const reason = `It was to follow ${abandonedFor.id}, which ended as ${abandonedFor.outcome}.`;
    return carryOut(task, ending(task, facts, 'cancelled', reason), facts);
  }
  // Only a file that was found in waiting/ can have been put there by hand.
  const candidate = from === 'waiting' ? task : { ...task, header: { ...task.header, status: 'waiting' } };
  const waits = waitsOf(candidate, facts);
  if (waits.length === 0) return from === 'inbox' ? task : withKeys(task, placement(task, 'inbox'), 'inbox');
  const waiting_for = waits.map((wait) => inEnglish(wait).text).join('; ');
  // A file held by hand is left as it is: stamping it would erase the sign that it was.
  if (from === 'waiting' && isHeldByHand(task)) return task;
  if (from === 'waiting' && task.header.waiting_for === waiting_for) return task;
  const waiting_since = formatTime(facts.now, task.zone, true);
  return withKeys(task, { ...placement(task, 'waiting'), waiting_for, waiting_since }, 'waiting');
}

/** The keys that follow the file's place. An id in a person's own scheme is left as it is. */
function placement(task: Task, state: State): Header {
  const { id } = task.header;
  return {
    ...((id === undefined ? task.data.id === undefined : isId(id)) && { id: task.id }),
    status: state,
    ...(state !== 'waiting' && { waiting_for: undefined, waiting_since: undefined }),
  };
}

// A finished task that is back in the queue starts afresh, and so does a copy of any task.

const without = (...keys: (keyof Header)[]): Header => Object.fromEntries(keys.map((key) => [key, undefined]));

const RESULT = without('outcome', 'outcome_reason', 'finished_at', 'attempts', 'waived', 'approved', 'commit');
const ROUNDS = without('rounds', 'delegations');
const PLACE_IN_TREE = without('parent', 'root', 'above', 'siblings_before');
const OWN_WORK = {
  ...without('conversation', 'text_seen', 'usage', 'subtasks', 'briefed'),
  ...without('branch', 'checkout', 'set_aside', 'worktree'),
};

function reopened(task: Task, facts: Facts): Task {
  const { header } = task;
  const isCopy = header.take !== undefined && isId(header.id ?? '') && header.id !== task.id;
  if (isCopy) return withKeys(task, { ...RESULT, ...ROUNDS, ...PLACE_IN_TREE, ...OWN_WORK, id: task.id });
  if (!header.outcome) return task;
  const briefed = header.briefed?.filter((id) => header.subtasks?.includes(id));
  return withKeys(task, {
    ...RESULT,
    // It waits for its dependencies again, and gets their reports as they then stand.
    briefed: briefed?.length ? briefed : undefined,
    ...(openSubtasksOf(task).length === 0 && ROUNDS),
    // Its parent will not look at it again, so the new result goes up by itself.
    ...(header.parent && !isAwaited(task, facts) && PLACE_IN_TREE),
  });
}

/** Holds an old file that came back. With a new name it is a task apart, so what becomes of it touches no other. */
function heldOnReturn(task: Task, newName: string | undefined): Task {
  const { header, id } = task;
  const afresh: Header = { ...RESULT, ...NOT_SUSPENDED, ...without('started_at', 'last_error', 'waiting_for') };
  const held_because = newName
    ? `it is a second file of ${id}, perhaps brought back by git, a backup or a sync tool`
    : 'it has ended once already, and its old file was brought back, perhaps by git, a backup or a sync tool';
  const held = withKeys(task, { ...afresh, held_because, status: 'waiting' }, 'waiting');
  if (!newName) return held;
  const renamed = taskOf(held.document, { ...held, name: newName }, held.header, held.data);
  return withKeys(renamed, {
    ...ROUNDS,
    ...PLACE_IN_TREE,
    ...OWN_WORK,
    // A branch that no run has worked on is the one that a person asked for.
    ...(!header.checkout && !header.worktree && { branch: header.branch }),
    // The manager has had the original's result, and need not be run for this one's.
    ...(header.parent && { from: undefined }),
    ...(isId(header.id ?? '') && { id: renamed.id }),
  });
}

function isAwaited({ id, header }: Task, facts: Facts): boolean {
  return facts
    .sightings(header.parent ?? '')
    .some(({ task }) => !task || (!task.outcome && openSubtasksOf(task).includes(id)));
}

// What must be done outside a task once it is recorded. Effects follow from the recorded text alone,
// so that recovery can repeat them after a crash.

export type Effect =
  /** Lets the held tasks that this one names into the queue. */
  | { type: 'release'; ids: string[] }
  | { type: 'cancelSubtasks'; ids: string[] }
  | { type: 'extendBudget'; scope: string; stamp: string }
  | { type: 'tell'; wait: Wait };

export function effectsOf(task: Task, facts: Facts): Effect[] {
  const open = openSubtasksOf(task);
  const { parent } = task.header;
  const effects: Effect[] = [];
  if (open.length > 0) effects.push({ type: task.outcome ? 'cancelSubtasks' : 'release', ids: open });
  if (task.state === 'done' && parent && !task.header.root) effects.push({ type: 'release', ids: [parent] });
  const [scope, stamp] = task.header.budget_extended?.split(' ') ?? [];
  if (scope && stamp) effects.push({ type: 'extendBudget', scope, stamp });
  const wait = task.state === 'waiting' ? waitsOf(task, facts).find(needsPerson) : undefined;
  if (wait) effects.push({ type: 'tell', wait });
  return effects;
}
