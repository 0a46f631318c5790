// How tasks look on a terminal.

import type { OfficeEvent } from '../../engine/events.js';
import type { Cell, Page, Style } from '../../sys/terminal.js';
import { formatTime } from '../../sys/zone.js';
import type { Steered } from './steering.js';
import type { TaskSummary, TaskTree } from './views.js';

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

export function printSteered(task: Steered, page: Page): void {
  const where =
    task.outcome ?? (task.waiting_for ? `waiting for ${task.waiting_for}` : `in ${task.state}/ for ${task.assignee}`);
  page.line(`${task.id}: ${task.pending ? 'running; its daemon has been told' : where}`);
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
