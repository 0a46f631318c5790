import type { Placed } from '../org/apply.js';
import { locateRoot } from '../org/refs.js';
import type { Workplace } from '../org/workplace.js';
import { isGood } from '../queue/entry.js';
import { type Locator, locator } from '../queue/locate.js';
import { isSubtaskOf, rootOf } from '../task/task.js';
import { summaryOf, type TaskSummary } from './views.js';

export type TaskTree = TaskSummary & { after?: string[]; subtasks: TaskTree[] };

/** The whole request that a task belongs to. */
export function treeOf(workplace: Workplace, placed: Placed, locate: Locator = locator(workplace.queue)): TaskTree {
  const find = (id: string): Placed[] => {
    const { found, still } = locate(id);
    return (found.length > 0 || still ? found : locate(id).found).filter(isGood);
  };
  const drawn = new Set<string>();
  const draw = (member: Placed): TaskTree => {
    drawn.add(member.task.id);
    const { subtasks = [], after } = member.task.header;
    return {
      ...summaryOf(member),
      after,
      subtasks: subtasks
        .filter((id) => !drawn.has(id))
        .flatMap(find)
        .filter(({ task }) => isSubtaskOf(member.task, task))
        .map(draw),
    };
  };
  const root = (): Placed | undefined => locateRoot(locate, placed.task).found[0];
  // A second look finds one that was on the move.
  return draw(rootOf(placed.task) === placed.task.id ? placed : (root() ?? root() ?? placed));
}
