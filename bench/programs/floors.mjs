// node floors.mjs NAME TIMES: what the machine can do with no queue at all. Works in the current folder.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { runCommand } from './worker.mjs';

const floors = {
  /** Trivial commands a second, 4 at a time. */
  spawnRate: (times) => atOnce(4, times, (index) => runCommand('echo "$INTRAY_TASK" >>stamps', index)),

  /** Milliseconds from calling spawn to the command's first act. */
  async spawnDelay(times) {
    const samples = [];
    for (let index = 0; index < times; index++) {
      const began = performance.timeOrigin + performance.now();
      await runCommand(`date +%s%N >${index}`, index);
      samples.push(Number(fs.readFileSync(String(index), 'utf8')) / 1e6 - began);
      await sleep(20);
    }
    return samples;
  },
};

console.log(JSON.stringify(await floors[process.argv[2]](Number(process.argv[3]))));

async function atOnce(slots, times, work) {
  const began = performance.now();
  let next = 0;
  const slot = async () => {
    while (next < times) await work(next++);
  };
  await Promise.all(Array.from({ length: slots }, slot));
  return [(times * 1000) / (performance.now() - began)];
}
