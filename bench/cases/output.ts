// A run that prints a great deal: the daemon's memory must stay flat.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Bench } from '../case.js';
import { count, time } from '../harness/measure.js';
import { peakMiB } from '../harness/processes.js';

export default async function output(bench: Bench): Promise<void> {
  const large = bench.size(1024, 80);
  const small = large / 10;
  const before = await print(bench, small);
  const after = await print(bench, large);
  const work = `a run that prints ${count(large)} MiB`;
  bench.record({
    work: `${work}: the daemon's peak memory`,
    unit: 'MiB',
    intray: after.peak,
    beside: { name: 'a tenth as much', value: before.peak },
    target: { within: 1.2 },
  });
  bench.record({
    work: `${work}: added to finished`,
    unit: 'ms',
    intray: after.ms,
    beside: { name: 'a tenth as much', value: before.ms },
    target: { within: 10 },
  });
}

async function print(bench: Bench, mebibytes: number): Promise<{ ms: number; peak: number }> {
  const bytes = Math.round(mebibytes * 2 ** 20);
  const office = bench.office({
    worker: `yes 'compiling 設計書.md, line after line' | head -c ${bytes}; echo; echo the end`,
  });
  const daemon = await office.up();
  const client = await office.open();
  const ms = await time(() => office.run('add', 'worker', 'Print', '--wait'));
  const peak = peakMiB(daemon.pid);
  const [task] = await client.ls({ state: 'done' });
  assert.equal(task?.outcome, 'succeeded');
  assert.match(fs.readFileSync(task.file, 'utf8'), /compiling 設計書/);
  const logs = office.path('_shared/.run/logs', task.id);
  const parts = fs.readdirSync(logs).map((file) => fs.readFileSync(path.join(logs, file)));
  assert(
    parts.some((part) => part.subarray(-8).toString() === 'the end\n'),
    "The log must hold the run's last line.",
  );
  return { ms, peak };
}
