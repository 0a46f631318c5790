import * as v from 'valibot';
import { problemFinder } from '../org/triage.js';
import { type Entry, readArchive, readEntries } from '../queue/entry.js';
import { LIVE_STATES } from '../queue/layout.js';
import { UsageError } from '../sys/errors.js';
import { type Cell, say } from '../sys/terminal.js';
import { roleName } from '../task/format/values.js';
import { PRIORITIES } from '../task/header.js';
import { STATES, type State } from '../task/task.js';
import { anyone, described, operation, toggle, words } from './base/operation.js';
import { stateCell, summaryOfEntry, type TaskSummary } from './base/views.js';

export const ls = operation({
  name: 'ls',
  summary: 'List tasks',
  input: v.strictObject({
    state: v.optional(described(v.picklist(STATES), 'only tasks in this state')),
    role: v.optional(words("only this role's tasks")),
    all: toggle('include the archive'),
  }),
  allowed: anyone,
  async run({ workplace }, input): Promise<TaskSummary[]> {
    const { queue, office } = workplace;
    const role = input.role && roleName(input.role);
    const states: readonly State[] = input.state ? [input.state] : input.all ? STATES : LIVE_STATES;
    const problemIn = problemFinder(workplace);
    const read = (state: State): Iterable<Entry> =>
      state === 'archive' ? readArchive(queue) : readEntries(queue, state);
    const tasks = states.flatMap((state) =>
      Array.from(read(state), (entry) => summaryOfEntry(entry, problemIn))
        .filter(({ assignee }) => !role || assignee === role)
        .sort((a, b) => (state === 'inbox' ? rankOf(a) - rankOf(b) : 0) || (a.id < b.id ? -1 : 1)),
    );
    if (role && tasks.length === 0 && !office.hasRole(role)) throw new UsageError(office.noSuchRole(role));
    return tasks;
  },
  cli: {
    examples: ['intray ls', 'intray ls --state waiting --role engineer', 'intray ls --all --json'],
    print(tasks, page) {
      if (tasks.length === 0) return say('No tasks.');
      page.table(
        tasks.map((task): Cell[] => {
          const remark = task.problem ?? (task.waiting_for && `waiting for ${task.waiting_for}`);
          const priority: Cell = [task.priority, task.priority === 'urgent' ? 'red' : 'dim'];
          return [task.id, stateCell(task), task.assignee, priority, remark ? `${task.title} (${remark})` : task.title];
        }),
      );
    },
  },
});

function rankOf({ priority }: TaskSummary): number {
  return PRIORITIES.indexOf(priority);
}
