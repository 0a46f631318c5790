import type { Stats } from 'node:fs';
import { PRIORITIES, type Priority } from '../task/header.js';
import { isId } from '../task/name.js';
import type { Task } from '../task/task.js';

/** As much of a task as it takes to choose the next one. */
export type Head = { id: string; priority: Priority; path: string; stats: Pick<Stats, 'ctimeMs'> };

export function headOf({ task, path, stats }: Pick<Head, 'path' | 'stats'> & { task: Task }): Head {
  return { id: task.id, priority: task.priority, path, stats };
}

/** Most urgent first, and oldest first within each priority. Files that have no id yet go last, by arrival. */
export function inRunOrder(a: Head, b: Head): number {
  if (a.priority !== b.priority) return PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority);
  const [aHasId, bHasId] = [isId(a.id), isId(b.id)];
  if (aHasId !== bHasId) return aHasId ? -1 : 1;
  if (aHasId && a.id !== b.id) return a.id < b.id ? -1 : 1;
  return a.stats.ctimeMs - b.stats.ctimeMs || (a.path < b.path ? -1 : 1);
}
