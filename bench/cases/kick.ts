// kick.sh -> command started. The task is written in place, so without the kick it would wait to be still.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Bench } from '../case.js';
import { oldId } from '../harness/fixtures.js';
import { inTurns, median } from '../harness/measure.js';
import { projectRoot } from '../harness/paths.js';
import { run } from '../harness/processes.js';
import { Stamps } from '../harness/stamps.js';
import { officeFor, queueIn } from '../queues/intray.js';
import { assertSucceeded, untilFinished } from '../queues/queue.js';

export default async function kick(bench: Bench): Promise<void> {
  const [stamps, bareStamps] = [new Stamps(bench), new Stamps(bench)];
  const work = { concurrency: 1, command: stamps.timed };
  const office = officeFor(bench, work);
  fs.copyFileSync(path.join(projectRoot, '_shared/kick.sh'), office.path('_shared/kick.sh'));
  const queue = await queueIn(office);
  await office.up();

  /** Gives the time at which a shell was about to start the program. */
  const launch = async (...argv: string[]): Promise<number> =>
    1000 * Number(await run(['bash', '-c', 'echo $EPOCHREALTIME; exec "$@"', 'bash', ...argv], { cwd: office.root }));
  const ids: string[] = [];
  const samples = await inTurns(bench.size(100, 10), {
    async kicked(round) {
      ids.push(oldId(round));
      office.write(`_shared/tasks/inbox/${oldId(round)}__worker__by-hand.md`, 'Please do this.\n');
      await sleep(20);
      const began = await launch('sh', '_shared/kick.sh', 'worker');
      const delay = (await stamps.startOfRun(ids.length)) - began;
      assert(delay > 0, 'The task started before the kick.');
      await untilFinished(queue, ids.length);
      return delay;
    },
    async bare(round) {
      await sleep(20);
      const began = await launch('sh', '-c', bareStamps.timed);
      return (await bareStamps.startOfRun(round + 1)) - began;
    },
  });
  await assertSucceeded(queue, ids.length);
  stamps.assertRanOnce(ids);
  bench.record({
    work: '`kick.sh` -> command started',
    unit: 'ms',
    intray: median(samples.kicked),
    beside: { name: 'floor, sh starts it directly', value: median(samples.bare) },
    target: { under: 10 },
  });
}
