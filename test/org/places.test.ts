// An office that is cloned, copied, moved or reached by another path while it is up.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import {
  frontmatterOf,
  isAlive,
  projectRoot,
  start,
  TestOffice,
  temporaryDirectory,
  until,
} from '../support/office.js';
import { commitAll, git } from './office-in-git.js';

/** The same helpers, for another folder. */
const at = (office, root) => Object.assign(Object.create(office), { root });
const elsewhere = () => path.join(temporaryDirectory(), 'another place');
const liveness = async (office) => (await office.json('status')).roles[0].liveness;
const desks = (office) => fs.readdirSync(office.path('_shared/.run/desks'));

async function inMidRun(script = 'echo $$ >> pids; gate go; echo finished') {
  const office = new TestOffice({ engineer: script });
  await office.run('init');
  await office.add('engineer', 'first');
  const daemon = await office.up();
  await until(() => office.text('doing')?.includes('status: doing') && office.read('pids'));
  return { office, daemon, run: Number(office.lines('pids')[0]) };
}

const COPIES = {
  'git clone': (from, to) => {
    commitAll(from);
    git(from, 'clone', '-q', from, to);
  },
  'cp -a': (from, to) => execFileSync('cp', ['-a', from, to]),
};

test.each(Object.keys(COPIES))("%s: the copy is down, works, and leaves the original's run alone", async (how) => {
  const { office, run } = await inMidRun();
  const copy = at(office, elsewhere());
  COPIES[how](office.root, copy.root);
  expect(await liveness(copy)).toBe('down');
  copy.open('go');
  await copy.drain();
  expect([copy.files('done').length, isAlive(run), await liveness(office)]).toEqual([1, true, 'up']);
  office.open('go');
  expect(frontmatterOf(await office.reaches('done'))).toMatchObject({ outcome: 'succeeded', attempts: 1 });
});

test("a copy of an earlier version's desk is no leave to kill either", async () => {
  const { office, daemon } = await inMidRun(
    `"${process.execPath}" -e 'c = child_process.spawn("sleep", ["60"], { detached: true, stdio: "ignore" }); c.unref(); console.log("" + c.pid)' >> pids; gate go`,
  );
  const stray = Number(office.lines('pids')[0]);
  daemon.child.kill('SIGKILL');
  await daemon.ended;
  const identity = `_shared/.run/desks/${desks(office)[0]}/identity`;
  office.write(identity, `${office.lines(identity)[0]}\n`);
  office.role('engineer', {});
  const copy = at(office, elsewhere());
  COPIES['cp -a'](office.root, copy.root);
  await copy.drain();
  expect([copy.files('doing'), isAlive(stray)]).toEqual([[], true]);
  await office.drain();
  expect(isAlive(stray)).toBe(false);
});

test.each(['kick', 'kick.sh'])('%s in a copy starts a daemon there', async (how) => {
  const office = new TestOffice({ engineer: 'true' });
  await office.run('init');
  await office.up();
  const copy = at(office, elsewhere());
  COPIES['cp -a'](office.root, copy.root);
  await copy.add('engineer', 'x');
  if (how === 'kick') await copy.run('kick', 'engineer');
  else await start(['/bin/sh', copy.path('_shared/kick.sh'), 'engineer']).ended;
  await copy.reaches('done');
  await until(() => desks(copy).length === 0);
});

test('through a link it is the same office: up, woken by kick.sh, and its run is left alone', async () => {
  const { office, run } = await inMidRun();
  const link = at(office, elsewhere());
  fs.symlinkSync(office.root, link.root);
  expect(await liveness(link)).toBe('up');
  const kicked = await start(['/bin/sh', link.path('_shared/kick.sh'), 'engineer']).ended;
  expect(kicked).toMatchObject({ code: 0, stderr: '' });
  await link.up('--office', link.root);
  expect([isAlive(run), office.lines('pids').length]).toEqual([true, 1]);
});

test('moved: the new place is down and works, at no cost in attempts; the old daemon says so and ends', async () => {
  const { office, daemon, run } = await inMidRun();
  const moved = at(office, elsewhere());
  daemon.child.kill('SIGSTOP');
  fs.renameSync(office.root, moved.root);
  expect(await liveness(moved)).toBe('down');
  moved.open('go');
  await start(['/bin/sh', moved.path('_shared/kick.sh'), 'engineer']).ended;
  expect(frontmatterOf(await moved.reaches('done'))).toMatchObject({ outcome: 'succeeded', attempts: 1 });
  expect(isAlive(run)).toBe(false);
  daemon.child.kill('SIGCONT');
  expect(await daemon.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('no longer at') });
  await until(() => desks(moved).length === 0);
  expect(fs.existsSync(office.root)).toBe(false);
});

test("moved: neither a run's first output nor the daemon's log brings the old folder back", async () => {
  const { office, daemon } = await inMidRun(
    'echo $$ >> pids; while [ -d "$INTRAY_OFFICE" ]; do sleep 0.01; done; echo hi',
  );
  fs.renameSync(office.root, elsewhere());
  expect((await daemon.ended).code).toBe(1);
  expect(fs.existsSync(office.root)).toBe(false);
});

test("moved: a library worker's done rejects", async () => {
  const office = new TestOffice({ legal: {} });
  const program = `import { work } from '${projectRoot}/dist/lib/library.js';
    const worker = await work('legal', () => '');
    console.log('working');
    await worker.done.catch((error) => console.log(error.message));`;
  const worker = start([process.execPath, '--input-type=module', '-e', program], { cwd: office.root });
  await until(() => worker.output().includes('working'));
  fs.renameSync(office.root, elsewhere());
  expect(await worker.ended).toMatchObject({ code: 0, stdout: expect.stringContaining('no longer at') });
  expect(fs.existsSync(office.root)).toBe(false);
});
