// A floor: the renames and fsyncs that intray's protocol needs, with no parsing, checks, supervision or records.
import fs from 'node:fs';
import path from 'node:path';
import { addInTurns } from '../harness/fixtures.js';
import { benchRoot } from '../harness/paths.js';
import { moveSynced, writeSynced } from '../programs/bare-files.mjs';
import { payloadFor, type System, startWorker } from './queue.js';

export const bareQueue: System = {
  name: 'floor, the bare protocol',
  async open(bench, work) {
    const cwd = bench.scratch();
    for (const folder of ['drafts', 'inbox', 'doing', 'tmp', 'done']) fs.mkdirSync(path.join(cwd, folder));
    const add = async (number: number): Promise<string> => {
      const { title, body } = payloadFor(number);
      await writeSynced(`${cwd}/drafts/${number}`, `${title}\n${body}`);
      await moveSynced(`${cwd}/drafts/${number}`, `${cwd}/inbox/${number}`);
      return String(number);
    };
    return {
      add,
      addMany: (tasks) => addInTurns(tasks, add),
      worker: () => startWorker(bench, path.join(benchRoot, 'programs/bare-worker.mjs'), work, { cwd }),
      finished: async () => fs.readdirSync(path.join(cwd, 'done')).length,
    };
  },
};
