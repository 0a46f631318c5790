// What months of history cost a daemon that starts, and what schedules cost one that idles.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { DAY } from '../../src/sys/clock.js';
import type { Bench } from '../case.js';
import { count, medianTime, time } from '../harness/measure.js';
import { peakMiB, run } from '../harness/processes.js';

export default async function upkeep(bench: Bench): Promise<void> {
  const many = bench.size(20_000, 2000);
  const [fresh, small, large] = [await aged(bench, 0), await aged(bench, many / 10), await aged(bench, many)];
  bench.record({
    work: `pruning half of ${count(many)} logs and as many keys`,
    unit: 'ms',
    intray: large.pruning,
    beside: { name: 'a tenth as many', value: small.pruning },
    target: { within: 10 },
  });
  bench.record({
    work: `pruning half of ${count(many)} logs and as many keys`,
    unit: 'ms',
    intray: large.pruning,
    beside: { name: 'floor, `rm -r` of the other half', value: large.removal },
  });
  bench.record({
    work: 'up --drain beside the other half',
    unit: 'ms',
    intray: large.start,
    beside: { name: 'a new office', value: fresh.start },
    target: { within: 1.2 },
  });
  const office = bench.office({ worker: 'true' });
  office.write('_shared/COMPANY.md', '---\ntimezone: America/New_York\n---\n');
  for (let hour = 0; hour < 20; hour++)
    office.write(`_shared/schedules/${hour}.md`, `---\nschedule: 0 ${hour} 1 * *\nassignee: worker\n---\nReport\n`);
  const { pid } = await office.up();
  bench.record({ work: 'a daemon with 20 schedules', unit: 'MiB', intray: peakMiB(pid), target: { under: 70 } });
}

async function aged(bench: Bench, items: number): Promise<{ pruning: number; start: number; removal: number }> {
  const office = bench.office({ worker: 'true' });
  const keys = office.path('_shared/.state/once');
  fs.mkdirSync(keys, { recursive: true });
  const date = (file: string, days: number): void =>
    fs.utimesSync(office.path(file), new Date(), new Date(Date.now() - days * DAY));
  for (let index = 0; index < items; index++) {
    const [log, key] = [`_shared/.run/logs/${index}/1-r${index}.log`, `_shared/.state/once/${index}`];
    for (const file of [log, `${key}/key`]) office.write(file, 'text');
    for (const file of [log, key]) date(file, index % 2 ? 100 : 10);
  }
  const pruning = await time(() => office.run('up', '--drain'));
  assert.equal(fs.readdirSync(keys).length, items / 2);
  date('_shared/.state/once', 1);
  const start = await medianTime(5, () => office.run('up', '--drain'));
  return { pruning, start, removal: await time(() => run(['rm', '-rf', keys, office.path('_shared/.run/logs')])) };
}
