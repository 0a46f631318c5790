// What `decide` may know of the world beyond the task itself.
import type { ExceededBudget } from './budget.js';
import type { Language } from './format/phrases.js';
import type { State, Task } from './task.js';

export type Facts = {
  now: number;
  language: Language;
  role: { attempts: number; backoff: number };
  /** Where the tasks with an id were seen: several may share a plain one. Empty when there surely is none. */
  sightings(id: string): Sighting[];
  /** Set if the file is an old one that was brought back. It gets `newName` if the task's own file is still there. */
  cameBack: { newName: string | undefined } | undefined;
  overdraft: ExceededBudget | undefined;
  /** Why the role takes no work now. */
  pause: { reason: string; until?: number; remedy?: string } | undefined;
};

/** `task` is missing when the file was on the move, or is bad. */
export type Sighting = { state: State; task?: Task; problem?: string };

/** The task behind each sighting, if all of them have ended. */
export function endedTasks(sightings: Sighting[]): Task[] | undefined {
  const ended = sightings.flatMap(({ task }) => (task?.outcome ? [task] : []));
  return ended.length > 0 && ended.length === sightings.length ? ended : undefined;
}
