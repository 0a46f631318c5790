// Gathers what `decide` may know of the world beyond the task itself.
import { type Locator, locator } from '../queue/locate.js';
import { returnOf } from '../queue/returns.js';
import { withFreshId } from '../queue/take.js';
import { SECOND } from '../sys/clock.js';
import { decide } from '../task/decide.js';
import type { Facts, Sighting } from '../task/facts.js';
import { isSubtaskOf, type Task } from '../task/task.js';
import { allowancesOf, overdraftOf } from './allowances.js';
import { pauseOf } from './pauses.js';
import type { Workplace } from './workplace.js';

export type Sources = {
  /** Shared when many tasks are looked at together. */
  locate?: Locator;
  /** Tasks that exist but are not in the queue yet. */
  held?: Task[];
  /** Leaves budgets to the daemon, which has their sums at hand. */
  skipBudget?: boolean;
};

const ROLE_UNKNOWN: Facts['role'] = { attempts: 3, backoff: SECOND };

/** Each fact is looked up when first asked for, and then stays the same. Most tasks ask for few. */
export function gatherFacts(workplace: Workplace, task: Task, sources: Sources = {}): Facts {
  return new LazyFacts(workplace, task, sources);
}

/** A class, since V8 keeps a literal with getters, and all that they reach, until its next full collection. */
class LazyFacts implements Facts {
  readonly now: number = Date.now();
  private readonly known: Partial<Facts> = {};
  private seen: Map<string, Sighting[]> | undefined;
  private locate: Locator | undefined;

  constructor(
    private readonly workplace: Workplace,
    private readonly task: Task,
    private readonly sources: Sources,
  ) {}

  get overdraft(): Facts['overdraft'] {
    const { workplace, task, sources } = this;
    return this.once('overdraft', () =>
      sources.skipBudget ? undefined : overdraftOf(workplace, allowancesOf(workplace, task, this)),
    );
  }

  get cameBack(): Facts['cameBack'] {
    const { workplace, task } = this;
    return this.once('cameBack', () => {
      const found = returnOf(workplace.queue, task);
      return found && { newName: found === 'twin' ? withFreshId(task.name, task.zone) : undefined };
    });
  }

  get language(): Facts['language'] {
    return this.once('language', () => this.workplace.office.company.wording);
  }

  get role(): Facts['role'] {
    return this.once('role', () => this.workplace.office.findRole(this.task.assignee) ?? ROLE_UNKNOWN);
  }

  get pause(): Facts['pause'] {
    return this.once('pause', () => pauseOf(this.workplace, this.task.assignee, this.now));
  }

  private once<Key extends keyof Facts>(key: Key, lookUp: () => Facts[Key]): Facts[Key] {
    if (!(key in this.known)) this.known[key] = lookUp();
    return this.known[key] as Facts[Key];
  }

  sightings(id: string): Sighting[] {
    const { task, sources } = this;
    this.seen ??= new Map(sources.held?.map((other) => [other.id, [{ state: other.state, task: other }]]));
    this.locate ??= sources.locate ?? locator(this.workplace.queue);
    const isOwn = task.header.subtasks?.includes(id);
    const sightings =
      this.seen.get(id) ??
      sight(this.locate, id).filter(({ task: other }) => !other || !isOwn || isSubtaskOf(task, other));
    this.seen.set(id, sightings);
    return sightings;
  }
}

function sight(locate: Locator, id: string): Sighting[] {
  let { found, still } = locate(id);
  if (found.length === 0 && !still) ({ found, still } = locate(id));
  // A scan during which files moved cannot show that a task does not exist.
  if (found.length === 0 && !still) return [{ state: 'doing' }];
  return found.map(({ state, task, name, problem }) => ({
    state,
    task,
    problem: problem && `${state}/${name}.md: ${problem}`,
  }));
}

/** Whether a review would move or rewrite the task. */
export function wouldChange(workplace: Workplace, task: Task, locate?: Locator): boolean {
  return decide(task, { type: 'review' }, gatherFacts(workplace, task, { locate })).task !== task;
}
