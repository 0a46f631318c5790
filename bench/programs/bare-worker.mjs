// The least that a worker can do under intray's protocol: take, read, run, rewrite, put. Works in the current folder.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { moveSynced, writeSynced } from './bare-files.mjs';
import { serve } from './worker.mjs';

await serve(async ({ concurrency, command }, handle) => {
  const freeSlots = await Promise.all(Array.from({ length: concurrency }, () => (command ? shell(command) : handle)));
  const ready = new Set(fs.readdirSync('inbox'));
  let recording = 0;
  const record = (id, text) => rewriteAndPut(id, text).then(() => recording--);
  const work = async (id, slot) => {
    fs.renameSync(`inbox/${id}`, `doing/${id}`);
    const text = fs.readFileSync(`doing/${id}`, 'utf8');
    await slot(id);
    // As in intray, the slot is freed while the result is being synced.
    if (++recording > concurrency * 3) await record(id, text);
    else void record(id, text);
    freeSlots.push(slot);
    fill();
  };
  const fill = () => {
    for (const id of ready) {
      if (freeSlots.length === 0) return;
      ready.delete(id);
      void work(id, freeSlots.pop());
    }
  };
  fs.watch('inbox', (_event, id) => {
    if (fs.existsSync(`inbox/${id}`)) ready.add(id);
    fill();
  });
  fill();
});

async function rewriteAndPut(id, text) {
  await writeSynced(`tmp/${id}`, `${text}Done.\n`);
  fs.renameSync(`tmp/${id}`, `doing/${id}`);
  await moveSynced(`doing/${id}`, `done/${id}`);
}

/** Started ahead of need, as intray's are. */
async function shell(command) {
  const loop = 'echo; while read -r id; do INTRAY_TASK=$id /bin/sh -c "$0" </dev/null; echo; done';
  const child = spawn('/bin/sh', ['-c', loop, command], { stdio: ['pipe', 'pipe', 'inherit'] });
  await once(child.stdout, 'data');
  return (id) => {
    child.stdin.write(`${id}\n`);
    return once(child.stdout, 'data');
  };
}
