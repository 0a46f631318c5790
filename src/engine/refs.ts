// From what intray has noted down about a task back to that one task.

import { type Entry, type GoodEntry, isGood } from '../queue/entry.js';
import type { Locator, Scan } from '../queue/locate.js';
import { isPlainId, parseName } from '../task/name.js';
import type { TaskRef } from '../task/ref.js';
import { rootOf, type Task } from '../task/task.js';

/** Unless `still`, what was found is only the best guess. */
export function locateRef(locate: Locator, { id, name: wanted }: TaskRef): Scan<Entry | undefined> {
  const { found, still } = locate(id);
  const named = wanted === undefined ? found[0] : found.find(({ name }) => name === wanted);
  if (named || wanted === undefined) return { found: named, still: still || named !== undefined };
  const all = new Map([...found, ...locate(id, true).found].map((entry) => [entry.path, entry]));
  const filed = [...all.values()].find(({ name }) => name === wanted);
  // Reassigning changes the middle of a name.
  const [renamed, ...others] = [...all.values()].filter(
    ({ name }) => parseName(name)?.slug === parseName(wanted)?.slug,
  );
  return { found: filed ?? (others.length === 0 ? renamed : undefined), still };
}

/** The request at the top of a subtask's tree. Of several with its plain id, it is the one that the subtask is under. */
export function locateRoot(locate: Locator, subtask: Task): Scan<GoodEntry[]> {
  const { found, still } = locate(rootOf(subtask));
  if (!isPlainId(rootOf(subtask))) return { found: found.filter(isGood), still };
  const seen = new Set<string>();
  const leadsToIt = ({ task }: GoodEntry): boolean => {
    const below = (task.header.subtasks ?? []).filter((id) => !seen.has(id));
    for (const id of below) seen.add(id);
    return below.includes(subtask.id) || below.some((id) => locate(id).found.filter(isGood).some(leadsToIt));
  };
  const [live, filed] = [found.filter(isGood), locate(rootOf(subtask), true).found.filter(isGood)];
  const own = [...live, ...filed].find(leadsToIt);
  return { found: own ? [own] : live.length === 1 && still ? live : [], still };
}

/** Whether another task, live or archived, has the same plain id. */
export function isSharedId(locate: Locator, id: string): boolean {
  return isPlainId(id) && new Set([...locate(id).found, ...locate(id, true).found].map(({ path }) => path)).size > 1;
}
