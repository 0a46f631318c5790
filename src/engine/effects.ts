import { isGood, unlessFaulty } from '../queue/entry.js';
import type { Held } from '../queue/held.js';
import { locator } from '../queue/locate.js';
import { leaveMessage } from '../queue/mail.js';
import { releaseTasks } from '../queue/run-requests.js';
import { syncDirectory } from '../sys/write.js';
import type { Effect } from '../task/decide.js';
import { isSubtaskOf, type Task } from '../task/task.js';
import { allowancesOf, extend } from './allowances.js';
import { recordAbout } from './events.js';
import { gatherFacts } from './facts.js';
import { tasksWithId } from './find.js';
import { aboutWait, notify } from './notices.js';
import type { Workplace } from './workplace.js';

/** Gives the tasks that were released or left a message. Each needs a look once the task itself has been put down. */
export async function performEffects(workplace: Workplace, held: Held, task: Task, effects: Effect[]): Promise<Task[]> {
  // No effect may outlast, in a power cut, the rewrite that called for it.
  if (effects.length > 0) await syncDirectory(workplace.layout.doing);
  const touched: Task[] = [];
  for (const effect of effects) {
    if (effect.type === 'release') touched.push(...(await release(workplace, held, task, effect.ids)));
    if (effect.type === 'cancelSubtasks') touched.push(...(await cancelSubtasks(workplace, task, effect.ids)));
    if (effect.type === 'extendBudget') await extendBudget(workplace, task, effect.scope, effect.stamp);
    if (effect.type === 'tell') await notify(workplace, aboutWait(task, effect.wait));
  }
  return touched;
}

async function release(workplace: Workplace, held: Held, task: Task, ids: string[]): Promise<Task[]> {
  const at = new Date().toISOString();
  const released = await releaseTasks(workplace.queue, held.claim.take, ids);
  for (const other of released) recordAbout(workplace, other, 'delegated', task.assignee, { at });
  return released.filter(({ state }) => state === 'waiting');
}

/** By message, so that none can start from now on, wherever it lies and whoever holds it. */
async function cancelSubtasks(workplace: Workplace, task: Task, ids: string[]): Promise<Task[]> {
  const event = { type: 'cancel', reason: `Its parent, ${task.id}, ended as ${task.outcome}.` } as const;
  const open: Task[] = [];
  // Later ones first, so that none is woken by the end of one that it follows.
  for (const id of ids.toReversed()) {
    const entries = await tasksWithId(workplace, id);
    if (entries.length === 0) entries.push(...locator(workplace.queue)(id).found.map(unlessFaulty).filter(isGood));
    open.push(...entries.map((entry) => entry.task).filter((other) => !other.outcome && isSubtaskOf(task, other)));
  }
  for (const subtask of open) await leaveMessage(workplace.queue, subtask, event, 'intray');
  return open;
}

async function extendBudget(workplace: Workplace, task: Task, scope: string, stamp: string): Promise<void> {
  const allowance = allowancesOf(workplace, task, gatherFacts(workplace, task)).find((other) => other.scope === scope);
  if (allowance) await extend(workplace, allowance, stamp);
}
