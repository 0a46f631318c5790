import { pauseOf } from '../../engine/pauses.js';
import { isManager } from '../../office/role.js';
import { type GoodEntry, isGood, readEntry } from '../../queue/entry.js';
import { isRunTake } from '../../queue/file-names.js';
import { runLogsOf } from '../../queue/run-logs.js';
import { stat } from '../../sys/read.js';
import { formatDuration } from '../../sys/units.js';
import { defineProblem, type Problem } from '../../task/problem.js';
import { formatRef, quoteRef } from '../../task/ref.js';
import { ORCHESTRATOR, type Task } from '../../task/task.js';
import type { Survey } from './survey.js';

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
