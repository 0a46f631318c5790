// A request is a task that a person asked for, with the tree of subtasks under it.

import { apply, conclude } from '../engine/apply.js';
import type { Workplace } from '../engine/workplace.js';
import { isManager } from '../office/role.js';
import { markUnexamined } from '../queue/changes.js';
import { type GoodEntry, isGood, readEntries } from '../queue/entry.js';
import { locator } from '../queue/locate.js';
import { holdTask } from '../queue/run-requests.js';
import { take, targetOf } from '../queue/take.js';
import { withKeys } from '../task/edit.js';
import { isPlainId } from '../task/name.js';
import { ORCHESTRATOR, openSubtasksOf, type Task } from '../task/task.js';
import { prepare } from './submit.js';

/** `subtasks` holds all levels, parents before their children. */
export type FinishedRequest = { entry: GoodEntry; subtasks: GoodEntry[] };

/** Requests in done/ whose whole tree has ended, oldest first. */
export function finishedRequests(
  workplace: Workplace,
  done: GoodEntry[] = readEntries(workplace.queue, 'done').filter(isGood),
): FinishedRequest[] {
  const locate = locator(workplace.queue);
  const children = new Map<string | undefined, GoodEntry[]>();
  for (const entry of done) {
    const { parent } = entry.task.header;
    if (!children.get(parent)?.push(entry)) children.set(parent, [entry]);
  }
  const isOver = (id: string, states: string[]): boolean => {
    const { found, still } = locate(id);
    return found.length > 0 ? found.every(({ state }) => states.includes(state)) : still;
  };
  // A subtask that outlived its parent is reported by itself.
  const isRequest = ({ task }: GoodEntry): boolean =>
    task.header.parent ? isOver(task.header.parent, ['archive']) : !managerAwaiting(workplace, task);
  // Of the tasks that share a plain id, only one is a subtask's parent.
  const childrenOf = ({ task: { id, header } }: GoodEntry): GoodEntry[] =>
    (children.get(id) ?? []).filter(
      ({ task }) => !isPlainId(id) || header.subtasks?.includes(task.id) || locate(id).found.length < 2,
    );
  return done
    .filter(isRequest)
    .map((entry) => {
      const tree = new Set([entry]);
      for (const member of tree) for (const child of childrenOf(member)) tree.add(child);
      return { entry, subtasks: [...tree].slice(1) };
    })
    .filter(({ entry, subtasks }) =>
      [entry, ...subtasks].every(({ task }) => openSubtasksOf(task).every((id) => isOver(id, ['done', 'archive']))),
    )
    .sort((a, b) => (a.entry.name < b.entry.name ? -1 : 1));
}

/** The request goes last, so that a crash leaves it to be reported again rather than its subtasks adrift. */
export async function archiveRequest(
  workplace: Workplace,
  { entry, subtasks }: FinishedRequest,
  by: string,
): Promise<void> {
  if ([entry, ...subtasks].some(({ task }) => workplace.office.isHandwork(task)))
    await markUnexamined(workplace.queue, entry.task);
  for (const member of [...subtasks.toReversed(), entry]) await apply(workplace, member, { type: 'archive' }, by);
}

/** The manager who handed the task out by hand, and has yet to see how it ended. */
export function managerAwaiting({ office }: Workplace, { header, assignee }: Task): string | undefined {
  const { parent, from } = header;
  const isAwaited = !parent && from && from !== ORCHESTRATOR && from !== assignee && isManager(office.findRole(from));
  return isAwaited ? from : undefined;
}

/** Gives the manager a task that has the finished one as its subtask. */
export async function passUp(workplace: Workplace, entry: GoodEntry, manager: string): Promise<void> {
  const { queue } = workplace;
  const held = take(queue, await queue.desk(), targetOf(entry), 'edit');
  if (!held) return;
  try {
    const task = held.read()?.task;
    if (!task || task.header.parent) return void held.putBack();
    const body = `${task.assignee} has finished a task that you handed out. Read its report below, then report on it or hand out what is left.`;
    const { title, priority, id } = task;
    // It starts in waiting/, so that the manager's run begins only once the subtask is back in done/.
    const draft = prepare(workplace, { assignee: manager, title, priority, body, subtasks: [id] });
    const parent = withKeys(draft, { status: 'waiting' }, 'waiting');
    await holdTask(queue, held.claim.take, parent);
    await conclude(workplace, held, task, { type: 'passUp', parent: parent.id }, 'intray');
  } finally {
    held.release();
  }
}
