// Why a task is not running.
import { gatherFacts } from '../../engine/facts.js';
import type { Workplace } from '../../engine/workplace.js';
import { routeOf } from '../../org/route.js';
import { problemOf } from '../../org/triage.js';
import { liveDaemons } from '../../queue/desks.js';
import type { GoodEntry } from '../../queue/entry.js';
import { inEnglish, kindOf, needsPerson, type Problem, plainProblem } from '../../task/problem.js';
import { quoteRef } from '../../task/ref.js';
import { reasonsOf } from '../../task/waits/table.js';

/** Its waits, or else what keeps it from being taken. Empty for a task that runs or has ended. */
export function whyNotRunning(workplace: Workplace, { task, claim }: Pick<GoodEntry, 'task' | 'claim'>): Problem[] {
  if (task.outcome) return [];
  const stuck = (text: string): Problem[] => [plainProblem('untaken.stuck', { task }, { text })];
  const inLine = (text: string): Problem[] => [plainProblem('untaken', { task }, { text })];
  const problem = problemOf(workplace, task);
  if (problem) return stuck(problem);
  const daemons = liveDaemons(workplace.layout);
  if (task.state === 'doing') {
    if (!claim) return stuck(`It was taken by hand. Finish it with: intray done ${quoteRef(task)}`);
    const isRunning = daemons.some(({ desk }) => desk === claim.desk);
    return isRunning ? [] : stuck('Its process is gone. The next daemon will put it back: intray up');
  }
  const waits = reasonsOf(task, gatherFacts(workplace, task));
  if (waits.length > 0) return waits;
  const routed = routeOf(workplace.office, task);
  const routing = `It goes to ${routed} once a daemon sees it.`;
  if (routed) return daemons.length > 0 ? inLine(routing) : stuck(`${routing} Start one with: intray up`);
  const role = task.assignee;
  if (daemons.some(({ roles }) => roles.includes(role))) return inLine(`Waiting for a free slot of ${role}.`);
  const runner = workplace.office.findRole(role)?.runner;
  if (runner === undefined) return stuck(`The settings of ${role} are broken. See: intray check`);
  if (runner === 'none') return stuck(`${role} has no runner, so it waits for: intray claim ${role}`);
  return stuck(`No daemon is running for ${role}. Start one with: intray up, or intray kick ${role}`);
}

export function sentenceOf(reason: Problem): string {
  const { text, remedy } = inEnglish(reason);
  return kindOf(reason) === 'untaken' ? text : `Waiting for ${text}${remedy ? ` → ${remedy}` : ''}`;
}

/** Whether someone who is waiting for the task should hear of it, since it may not pass soon by itself. */
export function isObstacle(reason: Problem): boolean {
  return reason.code === 'untaken.stuck' || kindOf(reason) === 'pause' || needsPerson(reason);
}
