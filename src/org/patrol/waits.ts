import { aboutWait } from '../../engine/notices.js';
import { MINUTE } from '../../sys/clock.js';
import { cyclesAmong } from '../../sys/cycles.js';
import { isStandardName } from '../../task/name.js';
import { defineProblem, needsPerson, type Problem } from '../../task/problem.js';
import { formatRef, quoteRef } from '../../task/ref.js';
import { openSubtasksOf } from '../../task/task.js';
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
