// Trivial commands, from added to finished, 4 at a time.
import type { Bench, Row } from '../case.js';
import { count, median, rate, until } from '../harness/measure.js';
import { Stamps } from '../harness/stamps.js';
import { bullmq } from '../queues/bullmq.js';
import { intray } from '../queues/intray.js';
import { paperclip } from '../queues/paperclip.js';
import { assertSucceeded, type System, untilFinished } from '../queues/queue.js';
import { taskSpooler } from '../queues/task-spooler.js';

export default async function throughput(bench: Bench): Promise<void> {
  const [tasks, rounds] = [bench.size(1000, 100), bench.size(3, 1)];
  const rateOf = (system: System, size = tasks, times = rounds): Promise<number | undefined> =>
    medianOfRounds(bench, system.name, times, () => runCommands(bench, system, size));
  const row: Row = {
    work: `${count(tasks)} trivial commands, added to finished, 4 at a time`,
    unit: '/s',
    intray: await rateOf(intray),
  };
  const few = bench.size(120, 8);
  bench.record({
    ...row,
    beside: { name: `Paperclip (${few} commands)`, value: await rateOf(paperclip, few, 1) },
    target: { better: 20 },
  });
  if (bench.targetsOnly) return;
  for (const system of [bullmq, taskSpooler])
    bench.record({ ...row, beside: { name: system.name, value: await rateOf(system) } });
}

/** The median of some rounds, each on a new queue. Undefined once one has failed or been skipped. */
async function medianOfRounds(
  bench: Bench,
  name: string,
  rounds: number,
  measure: () => Promise<number>,
): Promise<number | undefined> {
  const samples: number[] = [];
  while (samples.length < rounds) {
    const value = await bench.part(name, measure);
    if (value === undefined) return undefined;
    samples.push(value);
  }
  return median(samples);
}

async function runCommands(bench: Bench, system: System, tasks: number): Promise<number> {
  const stamps = new Stamps(bench);
  const queue = await system.open(bench, { concurrency: 4, command: stamps.trivial });
  await (await queue.worker()).go();
  let ids: string[] = [];
  const perSecond = await rate(tasks, async () => {
    ids = await queue.addMany(tasks);
    // Asking the system would slow it, so that waits until the last command has run.
    await until('every command to run', () => new Set(stamps.ids()).size >= tasks, { timeoutMs: 300_000 });
    await untilFinished(queue, tasks);
  });
  await assertSucceeded(queue, tasks);
  stamps.assertRanOnce(ids);
  return perSecond;
}
