// Each effect is safe to repeat: recovery performs them again for a process that died among them.
import { isGood, unlessFaulty } from '../queue/entry.js';
import type { Held } from '../queue/held.js';
import { locator } from '../queue/locate.js';
import { releaseTasks } from '../queue/run-requests.js';
import { Refusal } from '../sys/errors.js';
import { syncDirectory } from '../sys/sync.js';
import type { Effect } from '../task/effects.js';
import { isSubtaskOf, type Task } from '../task/task.js';
import { allowancesOf, extend } from './allowances.js';
import { recordAbout } from './events.js';
import { gatherFacts } from './facts.js';
import { tasksWithId } from './find.js';
import { aboutWait, notify } from './notices.js';
import { steer } from './steer.js';
import { reviewFile } from './wake.js';
import type { Workplace } from './workplace.js';

type Performers = {
  [Type in Effect['type']]: (
    workplace: Workplace,
    held: Held,
    task: Task,
    effect: Effect & { type: Type },
  ) => Promise<void>;
};

const performers: Performers = {
  async release(workplace, held, task, { ids }) {
    const at = new Date().toISOString();
    const released = await releaseTasks(workplace.queue, held.claim.take, ids);
    for (const other of released) recordAbout(workplace, other, 'delegated', task.assignee, { at });
    for (const other of released.filter(({ state }) => state === 'waiting')) {
      await reviewFile(workplace, { state: 'waiting', path: `${workplace.layout.waiting}/${other.name}.md` });
    }
  },

  async cancelSubtasks(workplace, held, task, { ids }) {
    const reason = `Its parent, ${task.id}, ended as ${task.outcome}.`;
    // Later ones first, so that none is woken by the end of one that it follows.
    for (const id of ids.toReversed()) {
      const entries = await tasksWithId(workplace, id);
      if (entries.length === 0) entries.push(...locator(workplace.queue)(id).found.map(unlessFaulty).filter(isGood));
      for (const entry of entries) {
        if (entry.task.outcome || !isSubtaskOf(task, entry.task)) continue;
        await steer(workplace, entry, { type: 'cancel', reason }, 'intray').catch((error: unknown) => {
          if (!(error instanceof Refusal && held.desk.isOpen)) throw error;
        });
      }
    }
  },

  async extendBudget(workplace, _held, task, { scope, stamp }) {
    const allowance = allowancesOf(workplace, task, gatherFacts(workplace, task)).find(
      (other) => other.scope === scope,
    );
    if (allowance) await extend(workplace, allowance, stamp);
  },

  tell: (workplace, _held, task, { wait }) => notify(workplace, aboutWait(task, wait)),
};

export async function performEffects(workplace: Workplace, held: Held, task: Task, effects: Effect[]): Promise<void> {
  // No effect may outlast, in a power cut, the rewrite that called for it.
  if (effects.length > 0) await syncDirectory(workplace.layout.doing);
  for (const effect of effects) await performers[effect.type](workplace, held, task, effect as never);
}
