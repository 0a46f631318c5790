import * as v from 'valibot';
import { EVENTS, type OfficeEvent } from '../../../engine/events.js';
import { findTask, isSharedId } from '../../../engine/find.js';
import { operation, people, taskId } from '../../../ops/base/operation.js';
import { refOfSummary, type TaskSummary, type TaskTree, treeOf } from '../../../ops/base/views.js';
import { journalDays, readJournalDay } from '../../../queue/journal.js';
import type { Layout } from '../../../queue/layout.js';
import { locator } from '../../../queue/locate.js';
import { DAY } from '../../../sys/clock.js';
import { stat } from '../../../sys/read.js';
import { OUTCOMES } from '../../../task/header.js';
import { dayOf, isPlainId } from '../../../task/name.js';
import { hasEnded } from '../../../task/task.js';

/** Times are ISO. `end` is the type of the event that ended it; a run that goes on has none. */
type Attempt = { from: string; to?: string; end?: string; detail?: string };
export type TimelineRow = TaskSummary & { ref: string; depth: number; attempts_made: Attempt[]; events: OfficeEvent[] };

export const timeline = operation({
  name: 'timeline',
  summary: 'Show the request that a task belongs to: each task in its tree, with every attempt and event',
  input: v.strictObject({ id: taskId }),
  allowed: people,
  async run({ workplace }, { id }): Promise<TimelineRow[]> {
    const members = flatten(treeOf(workplace, await findTask(workplace, id)));
    const byTask = new Map<string | undefined, OfficeEvent[]>(members.map((member) => [member.id, []]));
    for (const day of daysOf(workplace.layout, members))
      for (const event of readJournalDay<OfficeEvent>(workplace.layout, EVENTS, day, sharedStart(members)))
        byTask.get(event.task)?.push(event);
    const locate = locator(workplace.queue);
    return members.map((member) => {
      // An event names its task by id, so where several share one, the title tells them apart.
      const isShared = isSharedId(locate, member.id);
      const events = (byTask.get(member.id) ?? []).filter(({ title }) => !isShared || title === member.title);
      return { ...member, ref: refOfSummary(member), attempts_made: attemptsIn(events), events };
    });
  },
});

type Member = TaskSummary & { depth: number };

function flatten({ subtasks, ...task }: TaskTree, depth: number = 0): Member[] {
  return [{ ...task, depth }, ...subtasks.flatMap((subtask) => flatten(subtask, depth + 1))];
}

/** Only the days of the request's life are read. A day's margin covers time zones. */
function daysOf(layout: Layout, members: Member[]): string[] {
  // The date in an id that a person wrote says nothing of when the task ran.
  const first = Math.min(...members.map(({ id }) => (isPlainId(id) ? 0 : Date.parse(dayOf(id)))));
  const last = Math.max(...members.map(({ state, file }) => (hasEnded(state) && stat(file)?.ctimeMs) || Infinity));
  return journalDays(layout, EVENTS).filter((day) => Date.parse(day) >= first - DAY && Date.parse(day) <= last + DAY);
}

/** What all the ids begin with, so that most other tasks' events need no parsing. */
function sharedStart(members: Member[]): string {
  let start = members[0]?.id ?? '';
  while (!members.every(({ id }) => id.startsWith(start))) start = start.slice(0, -1);
  return start;
}

/** A move is recorded after it is made, so a run's end may come after the next one's start. They pair up in order. */
function attemptsIn(events: OfficeEvent[]): Attempt[] {
  const starts: OfficeEvent[] = [];
  const ends: OfficeEvent[] = [];
  for (const event of events) {
    const open = starts[ends.length];
    if (event.type === 'started' || event.type === 'claimed') starts.push(event);
    else if (open && isEnd(event, open)) ends.push(event);
  }
  return starts.map(({ at }, index) => {
    const [end, next] = [ends[index], starts[index + 1]];
    const [to] = [end?.at, next?.at].filter(Boolean).sort();
    return { from: at, to, end: end?.type ?? (next && 'interrupted'), detail: end?.detail };
  });
}

function isEnd({ type, by }: OfficeEvent, start: OfficeEvent): boolean {
  if (start.type === 'claimed' && (type === 'retried' || type === 'reassigned')) return true;
  return ENDINGS.includes(type) || (type === 'waiting' && by === start.by);
}

const ENDINGS: string[] = [...OUTCOMES, 'retrying', 'requeued', 'interrupted', 'recovered'];
