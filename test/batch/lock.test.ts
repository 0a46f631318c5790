import fs from 'node:fs';
import path from 'node:path';
import { load } from 'js-yaml';
import { expect, onTestFinished, test } from 'vitest';
import { updateQueue } from '../../src/features/batch/file/store.js';
import { queuePathsOf } from '../../src/features/batch/paths.js';
import { projectRoot, start, TestOffice, temporaryDirectory } from '../support/office.js';
import { link, queueOf, Scene } from './scene.js';

const LOCKS = ['my app/.specs/.queue.yaml.intray/run.lock', 'my app/.git/intray-batch.lock'];
const ELSEWHERE = 'other-boot 1 1 1\n';

function makeStale(lock: string) {
  fs.mkdirSync(`${lock}.held`, { recursive: true });
  fs.utimesSync(`${lock}.held`, 0, 0);
}

/** Runs a program that has `office` from the library. */
function withLibrary(root: string, script: string) {
  const library = JSON.stringify(path.join(projectRoot, 'dist/lib/library.js'));
  const program = `const office = (await import(${library})).openOffice(); ${script}`;
  return start([process.execPath, '--input-type=module', '-e', program], { cwd: root }).ended;
}

test('a batch on another machine is waited for until its lock is stale', async () => {
  const scene = new Scene(queueOf(1));
  const lock = path.join(scene.root, LOCKS[0]);
  scene.put(`${LOCKS[0]}/1-abc/identity`, ELSEWHERE);
  fs.mkdirSync(`${lock}.held`);
  const later = new Date(Date.now() + 600_000);
  fs.utimesSync(`${lock}.held`, later, later);
  expect((await scene.batch('run')).stderr).toContain('on another machine');
  expect((await scene.batch('status')).stdout).toContain('A batch is running');
  makeStale(lock);
  expect((await scene.batch('status')).stdout).not.toContain('A batch is running');
  expect((await scene.batch('run')).code).toBe(0);
});

test('a suspended batch keeps its stale lock, and a killed one gives up a fresh lock at once', async () => {
  const scene = new Scene(queueOf(1));
  scene.put('plan-1', 'begin; [ -n "$resumed" ] || gate stop; succeed');
  const first = scene.start('run');
  await scene.at('stop');
  first.child.kill('SIGSTOP');
  const locks = LOCKS.map((lock) => path.join(scene.root, lock));
  for (const lock of locks) makeStale(lock);
  expect((await scene.batch('run')).stderr).toContain(`(process ${first.pid})`);
  first.child.kill('SIGKILL');
  await first.ended;
  for (const lock of locks) fs.utimesSync(`${lock}.held`, new Date(), new Date());
  expect((await scene.batch('run')).code).toBe(0);
  expect(locks.flatMap((lock) => [lock, `${lock}.held`]).filter(fs.existsSync)).toEqual([]);
});

test('a batch whose lock is taken over stops, and leaves everything to the new holder', async () => {
  const scene = new Scene(queueOf(1));
  scene.put('plan-1', 'begin; gate never');
  const run = scene.start('run');
  await scene.at('never');
  const before = [scene.queue, scene.get('my app/.git/info/exclude')];
  const lock = path.join(scene.root, LOCKS[1]);
  fs.rmSync(lock, { recursive: true });
  scene.put(`${LOCKS[1]}/1-abc/identity`, ELSEWHERE);
  const later = new Date(Date.now() + 600_000);
  const refresh = setInterval(() => fs.utimesSync(`${lock}.held`, later, later), 50);
  onTestFinished(() => clearInterval(refresh));
  expect(await run.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('lock on this batch was removed') });
  expect([scene.queue, scene.get('my app/.git/info/exclude')]).toEqual(before);
  expect(fs.existsSync(`${lock}.held`)).toBe(true);
});

test('an update that loses its lock writes nothing, and is made again', async () => {
  const file = path.join(temporaryDirectory(), 'queue.yaml');
  fs.writeFileSync(file, queueOf(1));
  const places = queuePathsOf(file);
  const seen = [];
  await updateQueue(places, ({ entries: [entry] }) => {
    if (seen.push(entry.fields.pr) === 1) fs.rmSync(path.join(places.state, 'write.lock'), { recursive: true });
    return { entry, change: { pr: seen.length }, result: undefined };
  });
  expect(seen).toEqual([undefined, undefined]);
  expect(load(fs.readFileSync(file, 'utf8')).tasks).toEqual([{ url: link(1), pr: 2 }]);
});

test('programs that take over a stale lock together lose no update', async () => {
  const office = new TestOffice({});
  const rounds = Array.from({ length: 25 }, (_, round) => `q${round}.yaml`);
  for (const file of rounds) {
    office.write(file, queueOf(1, 2, 3, 4));
    office.write(`.${file}.intray/write.lock/1-abc/identity`, ELSEWHERE);
    makeStale(office.path(`.${file}.intray/write.lock`));
  }
  const script = (index: number) => `
    const fs = await import('node:fs');
    for (const queue_path of ${JSON.stringify(rounds)}) {
      fs.appendFileSync(queue_path + '.ready', '.');
      while (fs.statSync(queue_path + '.ready').size < 4) await new Promise(setImmediate);
      await office.queueUpdatePr({ queue_path, index: ${index}, pr: ${index + 1} });
    }`;
  const ended = await Promise.all([0, 1, 2, 3].map((index) => withLibrary(office.root, script(index))));
  for (const { code, stderr } of ended) expect(code, stderr).toBe(0);
  for (const file of rounds) expect(load(office.read(file)).tasks.map(({ pr }) => pr)).toEqual([1, 2, 3, 4]);
});

test('a program that only reads a queue file gets no signal handlers', async () => {
  const office = new TestOffice({});
  office.write('queue.yaml', queueOf(1));
  const script = `const { total } = await office.queueInit({ queue_path: 'queue.yaml' });
    console.log(total, process.listenerCount('SIGTERM'));`;
  expect((await withLibrary(office.root, script)).stdout).toBe('1 0\n');
});
