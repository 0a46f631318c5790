import { summaryOfEntry, type TaskSummary } from '../../../ops/base/views.js';
import type { Entry } from '../../../queue/entry.js';
import { formatRef } from '../../../task/ref.js';
import type { Task } from '../../../task/task.js';

/** A task in a list. `changed` is an ISO time. */
export type Card = TaskSummary & { ref: string; changed: string };

export function cardOf(entry: Entry, problemIn: (task: Task) => string | undefined = () => undefined): Card {
  const summary = summaryOfEntry(entry, problemIn);
  return { ...summary, ref: formatRef({ id: summary.id, name: entry.name }), changed: entry.stats.mtime.toISOString() };
}
