// Tasks that get nowhere: they wait for a person or for one another, or have stalled.
import { aboutWait } from '../../engine/notices.js';
import { pauseOf } from '../../engine/pauses.js';
import { isManager } from '../../office/role.js';
import { type GoodEntry, isGood, readEntry } from '../../queue/entry.js';
import { isRunTake } from '../../queue/file-names.js';
import { runLogsOf } from '../../queue/run-logs.js';
import { MINUTE } from '../../sys/clock.js';
import { cyclesAmong } from '../../sys/cycles.js';
import { stat } from '../../sys/read.js';
import { formatDuration } from '../../sys/units.js';
import { isStandardName } from '../../task/name.js';
import { defineProblem, needsPerson, type Problem } from '../../task/problem.js';
import { formatRef, quoteRef } from '../../task/ref.js';
import { ORCHESTRATOR, openSubtasksOf, type Task } from '../../task/task.js';
import { waitsOf } from '../../task/waits/table.js';
import { dependenciesOf } from '../../task/waits/tasks.js';
import type { Survey } from './survey.js';

export function waits({ waiting, factsOf, awakeSince }: Survey): Problem[] {
  return waiting.flatMap(({ task, stats }) => {
    const wait = waitsOf(task, factsOf(task)).find(needsPerson);
    if (!wait) return [];
    if (isStandardName(task.name)) return [aboutWait(task, wait)];
    // A daemon is about to rename a dropped file and tell of it. A notice with the old name would lead nowhere.
    return [{ ...aboutWait(task, wait), tellAt: Math.max(stats.ctimeMs, awakeSince) + MINUTE }];
  });
}

const deadlock = defineProblem<{ ids: string[] }>('cycle', {
  en: ({ ids }, { task = { id: '' } }) => ({
    text: `These tasks wait for one another: ${[...ids, ids[0]].join(' → ')}`,
    remedy: `take one "after" out of its file, or intray cancel ${quoteRef(task)}`,
  }),
  ja: 'タスクが互いの完了を待っていて、先に進めません。',
});

/** Tasks that are each `after` the other would wait for ever. */
export function cycles({ waiting }: Survey): Problem[] {
  const tasks = new Map(waiting.map(({ task }) => [formatRef(task), task]));
  // To be after a plain id is to be after every task that has it.
  const refsById = new Map<string, string[]>();
  for (const [ref, { id }] of tasks) if (!refsById.get(id)?.push(ref)) refsById.set(id, [ref]);
  const after = (ref: string): string[] => {
    const task = tasks.get(ref);
    return task ? [...dependenciesOf(task), ...openSubtasksOf(task)].flatMap((id) => refsById.get(id) ?? []) : [];
  };
  return cyclesAmong([...tasks.keys()], after).map((loop) => {
    const members = loop.flatMap((ref) => tasks.get(ref) ?? []);
    const ids = members.map(({ id }) => id);
    return deadlock({ task: members[0] }, { ids }, { key: `cycle.${ids.toSorted().join()}` });
  });
}

/** `manager` is the role that hears of it first. */
export type Stall = { problem: Problem; task: Task; manager: string | undefined };

type Idleness = 'silent' | 'taken' | 'unclaimed';

const stalled = defineProblem<{ title: string; how: Idleness; ms: number }>('stall', {
  en({ title, how, ms }, { task = { id: '' }, role }) {
    const typed = quoteRef(task);
    const [what, remedy] = {
      silent: ['has run with no output', `intray logs ${typed}, or intray cancel ${typed}`],
      taken: [
        'was taken by hand and has not changed',
        `intray done ${typed}, or intray retry ${typed} to give it back`,
      ],
      unclaimed: ['has not been claimed', `intray claim ${role}, or give the role a runner`],
    }[how];
    return { text: `"${title}" (${role}) ${what} for ${formatDuration(ms)}`, remedy };
  },
  ja: '作業が進んでいないようです。',
});

/** Work that shows no sign of life: a silent run, a task taken by hand, or one that nobody claims. */
export function stallsOf(survey: Survey): Stall[] {
  const { workplace, doing, ready } = survey;
  const unclaimed = [...ready]
    .filter(([role]) => workplace.office.findRole(role)?.runner === 'none' && !pauseOf(workplace, role))
    .flatMap(([, { first }]) => readEntry(workplace.queue, { state: 'inbox', path: first.path }) ?? []);
  return [...doing, ...unclaimed.filter(isGood)].flatMap((entry) => stallOf(survey, entry) ?? []);
}

function stallOf({ workplace, now, awakeSince }: Survey, { task, stats, claim, state }: GoodEntry): Stall | undefined {
  const { office, layout } = workplace;
  const limit = office.findRole(task.assignee)?.stall_after;
  const log = claim && isRunTake(claim.take) ? runLogsOf(layout, task).at(-1) : undefined;
  const lastSign = Math.max(stats.ctimeMs, (log && stat(log)?.mtimeMs) || 0);
  // The time that the office was down counts for nothing.
  const since = Math.max(lastSign, awakeSince);
  if (limit === undefined || now - since < limit) return undefined;
  const { header, title, assignee: role } = task;
  const manager =
    header.parent || (header.from !== ORCHESTRATOR && isManager(office.findRole(header.from ?? '')))
      ? header.from
      : undefined;
  const how = claim ? 'silent' : state === 'doing' ? 'taken' : 'unclaimed';
  const telling = { key: `stall.${formatRef(task)}.${role}.${lastSign}`, tellAt: since + (manager ? 2 : 1) * limit };
  return { problem: stalled({ task, role }, { title, how, ms: now - since }, telling), task, manager };
}
