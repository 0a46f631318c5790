// One shape for intray and the queues that it is timed beside, so that each is measured by the same code.
import assert from 'node:assert/strict';
import type { Bench } from '../case.js';
import { bodyFor, titleFor } from '../harness/fixtures.js';
import { until } from '../harness/measure.js';
import type { StartOptions } from '../harness/processes.js';

export type Work = {
  concurrency: number;
  /** Run by sh with the task's id in INTRAY_TASK. */
  command: string;
};

export type System = { name: string; open(bench: Bench, work: Work): Promise<Queue> };

export type Queue = {
  /** Both give ids. `addMany` uses the system's fastest way. */
  add(number: number): Promise<string>;
  addMany(tasks: number): Promise<string[]>;
  /** Loads the worker, which takes nothing until `go`. */
  worker(): Promise<Worker>;
  /** How many tasks are stored as finished. */
  finished(): Promise<number>;
  /** Throws unless all of them succeeded; for a system whose `finished` also counts failures. */
  verify?(): Promise<void>;
};

export type Worker = { go(): Promise<unknown> };

/** Starts a program that calls `serve` of programs/worker.mjs. */
export async function startWorker(
  bench: Bench,
  program: string,
  settings: object,
  options?: StartOptions,
): Promise<Worker> {
  const worker = bench.start([process.execPath, program, JSON.stringify(settings)], options);
  await worker.prints(/^loaded$/m);
  return {
    go() {
      worker.child.stdin.write('go\n');
      return worker.prints(/^serving$/m);
    },
  };
}

export async function untilFinished(queue: Queue, tasks: number): Promise<void> {
  await until(`${tasks} tasks to finish`, async () => (await queue.finished()) >= tasks, { everyMs: 5 });
}

export async function assertSucceeded(queue: Queue, tasks: number): Promise<void> {
  assert.equal(await queue.finished(), tasks);
  await queue.verify?.();
}

export function payloadFor(number: number): { title: string; body: string } {
  return { title: titleFor(number), body: bodyFor(number) };
}
