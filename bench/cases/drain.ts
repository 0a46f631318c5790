// A handler in the worker's process, which does nothing, drains a full queue.
import type { Bench, Row } from '../case.js';
import { count, rate } from '../harness/measure.js';
import { bareQueue } from '../queues/bare.js';
import { bullmq } from '../queues/bullmq.js';
import { batchedGraphileWorker, graphileWorker } from '../queues/graphile-worker.js';
import { intray } from '../queues/intray.js';
import { assertSucceeded, type System, untilFinished } from '../queues/queue.js';
import { medianOfRounds } from '../queues/rounds.js';

export default async function drain(bench: Bench): Promise<void> {
  const [tasks, rounds] = [bench.size(5000, 500), bench.size(3, 1)];
  const rateOf = (system: System): Promise<number | undefined> =>
    medianOfRounds(bench, system.name, rounds, () => drainOnce(bench, system, tasks));
  const row: Row = {
    work: `in-process handler drains ${count(tasks)}, 32 at a time`,
    unit: '/s',
    intray: await rateOf(intray),
  };
  for (const system of [graphileWorker, batchedGraphileWorker, bullmq, bareQueue]) {
    const target = system === graphileWorker ? { better: 2 } : undefined;
    bench.record({ ...row, beside: { name: system.name, value: await rateOf(system) }, target });
  }
}

async function drainOnce(bench: Bench, system: System, tasks: number): Promise<number> {
  const queue = await system.open(bench, { concurrency: 32, expected: tasks });
  await queue.addMany(tasks);
  const worker = await queue.worker();
  const perSecond = await rate(tasks, async () => {
    await worker.go();
    await worker.handledAll?.();
    await untilFinished(queue, tasks);
  });
  await assertSucceeded(queue, tasks);
  return perSecond;
}
