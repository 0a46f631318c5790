import type { Entry } from '../../queue/entry.js';
import { type Outline, refOf } from '../../task/task.js';
import { summaryOfEntry, type TaskSummary } from '../views.js';

/** A task in a list. `changed` is an ISO time. */
export type Card = TaskSummary & { ref: string; changed: string };

export function cardOf(entry: Entry, problemIn: (task: Outline) => string | undefined = () => undefined): Card {
  const summary = summaryOfEntry(entry, problemIn);
  return { ...summary, ref: refOf({ id: summary.id, name: entry.name }), changed: entry.stats.mtime.toISOString() };
}
