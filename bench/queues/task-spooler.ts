// task-spooler keeps its queue in memory. It is driven from a shell loop, as people use it.
import assert from 'node:assert/strict';
import path from 'node:path';
import { run } from '../harness/processes.js';
import { debianProgram, needPeers } from '../peers/install.js';
import { socketFolder } from '../peers/unprivileged.js';
import type { System } from './queue.js';

export const taskSpooler: System = {
  name: 'task-spooler (not durable)',
  async open(bench, { concurrency, command }) {
    needPeers(bench);
    const program = debianProgram('tsp', 'task-spooler');
    const env = { TS_SOCKET: path.join(socketFolder(bench), 'tsp'), TS_MAXFINISHED: '1000000' };
    // Jobs would hold the pipes open, so their output goes nowhere; -n stores none.
    const loop =
      'tsp=$1 job=$2; shift 2; for id; do INTRAY_TASK=$id "$tsp" -n sh -c "$job" || exit; done >/dev/null 2>&1';
    const submit = async (ids: string[]): Promise<string[]> => {
      await run(['sh', '-c', loop, 'sh', program, command, ...ids], { env });
      return ids;
    };
    await run([program, '-S', String(concurrency)], { env });
    bench.defer(() => run([program, '-K'], { env }));
    const finished = async (pattern: RegExp): Promise<number> =>
      (await run([program, '-l'], { env })).match(pattern)?.length ?? 0;
    return {
      add: async (number) => (await submit([`single-${number}`])).join(),
      addMany: (tasks) => submit(Array.from({ length: tasks }, (_, index) => String(index))),
      worker: async () => ({ go: async () => {} }),
      finished: () => finished(/^\d+\s+finished\s/gm),
      verify: async () => assert.equal(await finished(/^\d+\s+finished\s+\S+\s+(?!0\s)\S/gm), 0),
    };
  },
};
