// One look at the live work, for `status`, the board and the patrol.

import { gatherFacts } from '../../engine/facts.js';
import type { Workplace } from '../../engine/workplace.js';
import { type LiveDaemon, liveDaemons } from '../../queue/desks.js';
import {
  type Entry,
  type GoodEntry,
  inRunOrder,
  isGood,
  type RunOrderKey,
  readEntries,
  runOrderKeyOf,
} from '../../queue/entry.js';
import { isTaskFile, isTemporaryFile } from '../../queue/file-names.js';
import { locator } from '../../queue/locate.js';
import { SECOND } from '../../sys/clock.js';
import { list, stat } from '../../sys/read.js';
import type { Facts } from '../../task/facts.js';
import type { Task } from '../../task/task.js';
import { waitsOf } from '../../task/waits/table.js';
import { routeOf } from '../route.js';
import { problemFinder } from '../triage.js';

export type BadEntry = { path: string; problem: string };

/** What is in inbox/. A daemon has this from its index, and need not read the backlog. */
export type Backlog = { ready: Map<string, { count: number; first: RunOrderKey }>; bad: BadEntry[] };

export type Survey = Backlog & {
  workplace: Workplace;
  now: number;
  doing: GoodEntry[];
  waiting: GoodEntry[];
  daemons: LiveDaemon[];
  /** Since when the office has been running without a break. */
  awakeSince: number;
  factsOf(task: Task): Facts;
};

export function survey(workplace: Workplace, backlog: Backlog): Survey {
  const { queue, layout } = workplace;
  const [doing, waiting] = [readEntries(queue, 'doing'), readEntries(queue, 'waiting')];
  const daemons = liveDaemons(layout);
  const now = Date.now();
  const bootedAt = now - process.getBuiltinModule('node:os').uptime() * SECOND;
  const locate = locator(queue);
  return {
    workplace,
    now,
    ready: backlog.ready,
    bad: [...backlog.bad, ...badAmong(workplace, [...doing, ...waiting]), ...strayFiles(workplace)],
    doing: doing.filter(isGood),
    waiting: waiting.filter(isGood),
    daemons,
    awakeSince: daemons.length > 0 ? Math.min(...daemons.map(({ awakeSince }) => awakeSince)) : bootedAt,
    factsOf: (task) => gatherFacts(workplace, task, { locate }),
  };
}

export function backlogOf(workplace: Workplace, inbox: Entry[] = readEntries(workplace.queue, 'inbox')): Backlog {
  const [problemIn, locate] = [problemFinder(workplace), locator(workplace.queue)];
  const backlog: Backlog = { ready: new Map(), bad: [] };
  for (const entry of inbox) {
    const problem = entry.task ? problemIn(entry.task) : entry.problem;
    if (problem) backlog.bad.push({ path: entry.path, problem });
    if (problem || !entry.task) continue;
    const routed = routeOf(workplace.office, entry.task);
    const isReady =
      routed || waitsOf(entry.task, gatherFacts(workplace, entry.task, { locate, skipBudget: true })).length === 0;
    if (isReady) countReady(backlog.ready, routed ?? entry.task.assignee, runOrderKeyOf(entry));
  }
  return backlog;
}

export function countReady(ready: Backlog['ready'], role: string, head: RunOrderKey): void {
  const line = ready.get(role);
  if (!line) return void ready.set(role, { count: 1, first: head });
  line.count++;
  if (inRunOrder(head, line.first) < 0) line.first = head;
}

export function badAmong(workplace: Workplace, entries: Entry[]): BadEntry[] {
  const problemIn = problemFinder(workplace);
  return entries.flatMap((entry) => {
    const problem = entry.task ? problemIn(entry.task) : entry.problem;
    return problem ? [{ path: entry.path, problem }] : [];
  });
}

/** What looks meant as a task, but would lie there unnoticed. */
function strayFiles({ layout }: Workplace): BadEntry[] {
  return list(layout.inbox)
    .filter((file) => !isTaskFile(file) && !isTemporaryFile(file))
    .flatMap((file) => {
      const path = `${layout.inbox}/${file}`;
      const inside = list(path);
      if (inside.some(isTaskFile))
        return { path, problem: 'Tasks in a folder are not seen. Move them into inbox/ itself.' };
      const isText = /^[^.]+$|\.(txt|text|markdown|mdown|rtf)$/i.test(file) && stat(path)?.isFile();
      return isText ? { path, problem: 'Only *.md files are tasks. Rename it to end in .md.' } : [];
    });
}
