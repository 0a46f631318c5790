import path from 'node:path';
import * as v from 'valibot';
import { findAgain, findTask } from '../engine/find.js';
import type { Workplace } from '../engine/workplace.js';
import { type GoodEntry, isGood } from '../queue/entry.js';
import { locator } from '../queue/locate.js';
import { SECOND, sleep } from '../sys/clock.js';
import { Refusal } from '../sys/errors.js';
import { syncDirectory } from '../sys/write.js';
import { openSubtasksOf } from '../task/task.js';
import { operation, people, taskId } from './base/operation.js';
import { isObstacle, sentenceOf, whyNotRunning } from './base/reasons.js';
import { reportFor, type TaskReport } from './base/views.js';

/** Long enough for a daemon that was started at the same moment to show itself. */
const EXPLAIN_EVERY_MS = 2 * SECOND;

export const wait = operation({
  name: 'wait',
  summary: 'Wait until a task has ended, and give its report',
  input: v.strictObject({ id: taskId }),
  allowed: people,
  otherwise: 'End the run instead: a manager is resumed when its subtasks have ended.',
  async run({ workplace, say, signal }, { id }): Promise<TaskReport> {
    const began = Date.now();
    const said = new Set<string>();
    let explainedAt = began;
    let entry: GoodEntry = await findTask(workplace, id);
    while (!entry.task.outcome) {
      const waited = Date.now() - began;
      if (Date.now() - explainedAt > EXPLAIN_EVERY_MS) {
        for (const obstacle of obstaclesOf(workplace, entry).filter((text) => !said.has(text))) {
          said.add(obstacle);
          say(obstacle);
        }
        explainedAt = Date.now();
      }
      await sleep(Math.min(SECOND / 4, 5 + waited / 20), signal);
      signal.throwIfAborted();
      const moved = await findAgain(workplace, entry);
      if (!moved) throw new Refusal(`${id} has gone: its file was moved away, deleted or broken.`);
      entry = moved;
    }
    // Whoever recorded the result may not have synced it yet.
    await syncDirectory(path.dirname(entry.path));
    return reportFor(entry);
  },
  cli: {
    args: ['id'],
    examples: ['intray wait k3f9q2 && echo "It succeeded"'],
    print: ({ report }, page) => page.line(report),
    exitCode: ({ outcome }) => (outcome === 'succeeded' ? 0 : 1),
  },
});

/** The reasons, anywhere in the task's tree, that come with something for a person to type. */
function obstaclesOf(workplace: Workplace, entry: GoodEntry): string[] {
  const locate = locator(workplace.queue);
  const tree = new Map([[entry.task.id, entry]]);
  for (const { task } of tree.values()) {
    for (const subtask of openSubtasksOf(task).flatMap((id) => locate(id).found.filter(isGood))) {
      if (!tree.has(subtask.task.id)) tree.set(subtask.task.id, subtask);
    }
  }
  return [...tree.values()]
    .flatMap((member) => whyNotRunning(workplace, member))
    .filter(isObstacle)
    .map(sentenceOf);
}
