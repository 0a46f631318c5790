// Tasks as callers see them.
import path from 'node:path';
import type { Placed } from '../../engine/apply.js';
import type { OfficeEvent } from '../../engine/events.js';
import { locateRoot } from '../../engine/find.js';
import type { Workplace } from '../../engine/workplace.js';
import { type Entry, type GoodEntry, isGood } from '../../queue/entry.js';
import { parseFileName } from '../../queue/file-names.js';
import { type Locator, locator } from '../../queue/locate.js';
import type { Cell, Style } from '../../sys/terminal.js';
import { formatTime, parseTime } from '../../sys/zone.js';
import { reportOf } from '../../task/format/body.js';
import type { Header, Outcome, Priority } from '../../task/header.js';
import { parseName } from '../../task/name.js';
import { formatRef } from '../../task/ref.js';
import { attemptsOf, bodyOf, isSubtaskOf, rootOf, type State, type Task } from '../../task/task.js';

export type TaskSummary = Pick<
  Header,
  'from' | 'parent' | 'repo' | 'branch' | 'usage' | 'waiting_for' | 'outcome_reason'
> & {
  id: string;
  state: State;
  assignee: string;
  priority: Priority;
  title: string;
  outcome?: Outcome;
  attempts: number;
  file: string;
  /** Set for a bad file: its cause and remedy. */
  problem?: string;
};

export type TaskReport = TaskSummary & { report: string };

export function summaryOf({ task, path: file }: { task: Task; path: string }): TaskSummary {
  const { id, state, assignee, priority, title, outcome } = task;
  const { from, parent, repo, branch, usage } = task.header;
  const waiting_for = state === 'waiting' ? task.header.waiting_for : undefined;
  const outcome_reason = outcome && task.header.outcome_reason;
  const attempts = attemptsOf(task);
  return {
    id,
    state,
    assignee,
    priority,
    title,
    outcome,
    outcome_reason,
    waiting_for,
    attempts,
    from,
    parent,
    repo,
    branch,
    usage,
    file,
  };
}

export function refOfSummary({ id, file }: TaskSummary): string {
  return formatRef({ id, name: parseFileName(path.basename(file)).name });
}

export function reportFor(placed: Placed): TaskReport {
  return { ...summaryOf(placed), report: reportOf(bodyOf(placed.task)) };
}

/** Bad files too, with what their names say. */
export function summaryOfEntry(entry: Entry, problemIn: (task: Task) => string | undefined): TaskSummary {
  if (entry.task) return Object.assign(summaryOf(entry), { problem: problemIn(entry.task) });
  const { id = entry.name, assignee = '' } = parseName(entry.name) ?? {};
  return {
    id,
    state: entry.state,
    assignee,
    priority: 'normal',
    title: entry.name,
    attempts: 0,
    file: entry.path,
    problem: entry.problem,
  };
}

/** When the work in doing/ began. A short run is never stamped, so the time of its take stands in. */
export function startOf({ task, claim, stats }: GoodEntry): number {
  const { take, status, started_at = '' } = task.header;
  const isStamped = status === 'doing' && (!claim || claim.take === take);
  return (isStamped ? parseTime(started_at, task.zone) : undefined) ?? stats.ctimeMs;
}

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

/** `pending`: the task is running, and its daemon has been left a message. */
export type Steered = TaskSummary & { pending?: true };

// How tasks look on a terminal.

const STYLE_OF: Record<string, Style> = {
  succeeded: 'green',
  failed: 'red',
  rejected: 'red',
  bad: 'red',
  waiting: 'yellow',
  cancelled: 'dim',
  doing: 'bold',
};

export function stateCell({ state, outcome, problem }: TaskSummary): Cell {
  const word = problem ? 'bad' : (outcome ?? state);
  return [state === 'archive' ? `${word} (archive)` : word, STYLE_OF[word]];
}

export function treeRows(tree: TaskTree, current?: string, branch: string = '', stem: string = ''): Cell[][] {
  const row: Cell[] = [
    [branch + tree.assignee, tree.id === current ? 'bold' : undefined],
    stateCell(tree),
    tree.id,
    tree.title,
  ];
  const below = tree.subtasks.flatMap((subtask, index) => {
    const isLast = index === tree.subtasks.length - 1;
    return treeRows(subtask, current, stem + (isLast ? '└─ ' : '├─ '), stem + (isLast ? '   ' : '│  '));
  });
  return [row, ...below];
}

export function eventRow({ at, type, by, task, role, title, detail }: OfficeEvent, zone: string | undefined): Cell[] {
  const time = formatTime(Date.parse(at), zone).slice(0, 19).replace('T', ' ');
  const about = [title && `"${title}"`, detail, by === role || by === 'intray' ? '' : `by ${by}`]
    .filter(Boolean)
    .join(' · ');
  return [[time, 'dim'], [type.padEnd(11), STYLE_OF[type]], (role ?? '').padEnd(12), task ?? '', about];
}
