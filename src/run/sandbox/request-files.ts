// The files of its request that a run may read: what came with it, and what the tasks that it follows have left.

import path from 'node:path';
import { requestAbove, tasksWithId } from '../../engine/find.js';
import type { Workplace } from '../../engine/workplace.js';
import { attachmentsNamedIn } from '../../queue/attachments.js';
import { personsTextOf } from '../../task/format/body.js';
import type { Task } from '../../task/task.js';
import { bodyOf, rootOf } from '../../task/task.js';
import { setAsideOf } from '../checkouts/set-aside.js';

export async function filesOfRequest(workplace: Workplace, task: Task): Promise<string[]> {
  const { office, layout } = workplace;
  const request = await requestAbove(workplace, task);
  const { after = [], continues, subtasks = [] } = task.header;
  // A manager may name any task in `after` or `continues`. Only a person opens another request's files.
  const followed = await requestsFollowedBy(workplace, request);
  const isOpen = (other: Task): boolean =>
    [request, ...followed].some(({ id }) => id === other.id || id === rootOf(other) || id === other.header.parent);
  const ids = [...after, ...subtasks, ...[continues, request.header.continues].flatMap((id) => id ?? [])];
  const earlier = new Map<string, Task>();
  // The list grows as it is read, since a manager's report speaks of what its subtasks left.
  for (const id of ids) {
    for (const { task: other } of earlier.has(id) ? [] : await tasksWithId(workplace, id)) {
      if (!isOpen(other)) continue;
      earlier.set(id, other);
      ids.push(...(other.header.subtasks ?? []));
    }
  }

  // A manager could name any folder in a subtask or a report, so only a person's text counts.
  const asked = [request, ...followed]
    .filter(({ header }) => !header.root)
    .flatMap((one) => attachmentsNamedIn(layout, personsTextOf(bodyOf(one))));
  const left = [task, ...earlier.values()].flatMap(({ header, assignee }) => {
    if (header.checkout)
      return header.set_aside && path.dirname(header.set_aside) === setAsideOf(layout.root) ? header.set_aside : [];
    const role = office.findRole(assignee);
    // A workdir of the owner's choosing may be anywhere, and is shared only by `readable`.
    return role && !role.workdir && header.started_at ? path.join(layout.root, 'work', role.name) : [];
  });
  return [...asked, ...left];
}

/** Those that it comes after, and the whole line that it continues. */
async function requestsFollowedBy(workplace: Workplace, { header }: Task): Promise<Task[]> {
  const ids = new Set([...(header.after ?? []), ...(header.continues ? [header.continues] : [])]);
  const found: Task[] = [];
  for (const id of ids) {
    for (const { task } of await tasksWithId(workplace, id)) {
      found.push(task);
      if (task.header.continues && !task.header.root) ids.add(task.header.continues);
    }
  }
  return found;
}
