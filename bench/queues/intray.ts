import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { Bench } from '../case.js';
import { addTasks } from '../harness/fixtures.js';
import type { BenchOffice } from '../harness/office.js';
import { payloadFor, type Queue, type System, type Work } from './queue.js';

export const intray: System = { name: 'intray', open: (bench, work) => queueIn(officeFor(bench, work)) };

export function officeFor(bench: Bench, { concurrency, command }: Work): BenchOffice {
  return bench.office({ worker: { concurrency, command } });
}

export async function queueIn(office: BenchOffice): Promise<Queue> {
  const client = await office.open();
  return {
    add: async (number) => (await client.add({ role: 'worker', ...payloadFor(number) })).id,
    addMany: (tasks) => addTasks(office, 'worker', tasks),
    worker: async () => ({ go: () => office.up() }),
    finished: async () => fs.readdirSync(office.dir('done')).length,
    async verify() {
      const outcomes = (await client.ls({ state: 'done' })).map((task) => task.outcome);
      assert.deepEqual([...new Set(outcomes)], ['succeeded']);
    },
  };
}
