// Task added -> its command has started.
import type { Bench, Target } from '../case.js';
import { percentile, sample } from '../harness/measure.js';
import { Stamps } from '../harness/stamps.js';
import { bullmq } from '../queues/bullmq.js';
import { graphileWorker } from '../queues/graphile-worker.js';
import { intray } from '../queues/intray.js';
import { paperclip } from '../queues/paperclip.js';
import { pickUps } from '../queues/pick-up.js';
import type { System } from '../queues/queue.js';

type Plan = { times: number; warmUps: number; restMs?: number };

export default async function pickup(bench: Bench): Promise<void> {
  const usual = { times: bench.size(200, 20), warmUps: bench.size(20, 3) };
  const ours = await delays(bench, intray, usual);
  const compare = (name: string, theirs: number[] | undefined, target?: Target): void => {
    for (const percent of [50, 99]) {
      bench.record({
        work: `added -> command started, p${percent}`,
        unit: 'ms',
        intray: ours && percentile(ours, percent),
        beside: { name, value: theirs && percentile(theirs, percent) },
        target,
      });
    }
  };
  // It works on for a while after each run, and is timed when idle like the rest.
  const slow = { times: bench.size(30, 3), warmUps: bench.size(4, 1), restMs: 700 };
  compare(paperclip.name, await delays(bench, paperclip, slow), { better: 20 });
  if (bench.targetsOnly) return;
  for (const system of [bullmq, graphileWorker]) compare(system.name, await delays(bench, system, usual));
}

function delays(bench: Bench, system: System, { times, warmUps, restMs }: Plan): Promise<number[] | undefined> {
  return bench.part(system.name, async () => {
    const stamps = new Stamps(bench);
    const queue = await system.open(bench, { concurrency: 4, command: stamps.timed });
    const { measure, verify } = await pickUps(queue, stamps, restMs);
    const samples = await sample(times, measure, warmUps);
    await verify();
    return samples;
  });
}
