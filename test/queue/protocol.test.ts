// The desk protocol, step by step, on a real filesystem.
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { apply } from '../../src/engine/apply.js';
import { gatherFacts } from '../../src/engine/facts.js';
import { recover } from '../../src/engine/recover.js';
import { Workplace } from '../../src/engine/workplace.js';
import { submit, submitOnce } from '../../src/org/submit.js';
import { DeskLost } from '../../src/queue/desk.js';
import { DeskMonitor } from '../../src/queue/desks.js';
import { readEntries } from '../../src/queue/entry.js';
import { acquireLease } from '../../src/queue/lease.js';
import { scanStill } from '../../src/queue/locate.js';
import { fenceOff } from '../../src/queue/marks.js';
import { take, targetOf } from '../../src/queue/take.js';
import { formatIdentity, identityOf } from '../../src/sys/processes/table.js';
import { frontmatterOf, isAlive, start, TestOffice, until } from '../support/office.js';

const NAME = '2027-01-01-101010__engineer__x';

function join(office) {
  const workplace = new Workplace(office.root);
  onTestFinished(() => workplace.close());
  return workplace;
}

async function holding(office = new TestOffice({ engineer: 'true' })) {
  const workplace = join(office);
  office.drop(`${NAME}.md`, 'Do it\n');
  const desk = await workplace.queue.desk();
  const held = take(workplace.queue, desk, targetOf(readEntries(workplace.queue, 'inbox')[0]), 'run');
  return { office, workplace, desk, held, task: held.read().task };
}

function fakeDesk(office, name, identity) {
  office.write(`_shared/.run/desks/${name}/identity`, formatIdentity(identity));
  for (const part of ['tmp', 'heartbeat.lock']) fs.mkdirSync(office.path('_shared/.run/desks', name, part));
}

const recoverIn = (workplace) => recover(workplace, new DeskMonitor(workplace.layout));

test('publish and put sync the file before its rename, and the directory after it', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const workplace = join(office);
  await workplace.queue.desk();
  const calls = [];
  const [open, fsync, rename] = [fs.openSync, fs.fsync, fs.renameSync];
  const paths = new Map();
  const area = (file) => /\/(tmp)\/draft|\/tasks\/(\w+)/.exec(file)?.slice(1).find(Boolean);
  onTestFinished(() => vi.restoreAllMocks());
  vi.spyOn(fs, 'openSync').mockImplementation((file, ...rest) => {
    const fd = open(file, ...rest);
    paths.set(fd, file);
    return fd;
  });
  vi.spyOn(fs, 'fsync').mockImplementation((fd, done) =>
    fsync(fd, (error) => done(error, calls.push(`sync ${area(paths.get(fd))}`))),
  );
  vi.spyOn(fs, 'renameSync').mockImplementation(
    (from, to) => rename(from, to) ?? calls.push(`${area(from)} > ${area(to)}`),
  );

  await submit(workplace, { assignee: 'engineer', title: 'x' }, 'test');
  expect(calls.splice(0)).toEqual(['sync tmp', 'tmp > inbox', 'sync inbox']);
  await apply(workplace, readEntries(workplace.queue, 'inbox')[0], { type: 'cancel', reason: 'No.' }, 'test');
  expect(calls).toEqual(['inbox > doing', 'sync tmp', 'tmp > doing', 'doing > done', 'sync done']);
});

test('a take names its desk and origin, and only one taker wins', async () => {
  const { office, desk, held } = await holding();
  expect(office.files('doing')).toEqual([`${NAME}@${desk.name}.inbox.${held.claim.take}.md`]);
  const rival = join(office);
  const target = { state: 'inbox', path: path.join(office.dir('inbox'), `${NAME}.md`), name: NAME };
  expect(take(rival.queue, await rival.queue.desk(), target, 'run')).toBeUndefined();
});

test('a task that is no longer eligible when reread goes back untouched', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const workplace = join(office);
  office.drop(`${NAME}.md`, 'Do it\n');
  const [entry] = readEntries(workplace.queue, 'inbox');
  office.drop(`${NAME}.md`, '---\nbroken');
  expect(await apply(workplace, entry, { type: 'start' }, 'test')).toBeUndefined();
  expect(office.text('inbox')).toBe('---\nbroken');
});

test('once tmp/ is deleted no rewrite lands, not even one that was under way', async () => {
  const { office, workplace, desk, held, task } = await holding();
  const underWay = expect(held.rewrite(task)).rejects.toThrow(DeskLost);
  await fenceOff(workplace.layout, desk.name);
  await underWay;
  await expect(held.rewrite(task)).rejects.toThrow(DeskLost);
  expect(() => desk.recordProcess('r1', process.pid)).toThrow(DeskLost);
  expect(office.text('doing')).toBe('Do it\n');
  expect((await workplace.queue.desk()).name).not.toBe(desk.name);
});

test("fencing kills the groups of a desk's runs, and none whose run is over", async () => {
  const { workplace, desk } = await holding();
  const [over, overToo, running] = [1, 2, 3].map(() => spawn('sleep', ['60'], { detached: true, env: {} }));
  onTestFinished(() => {
    for (const child of [over, overToo, running]) child.kill('SIGKILL');
  });
  desk.recordProcess('r1', over.pid);
  desk.recordProcess('r2', overToo.pid);
  for (const run of ['r1', 'r2']) desk.forgetProcess(run);
  desk.recordProcess('r3', running.pid);
  expect(fs.readdirSync(desk.tmp)).toEqual(['r3.pid']);
  await fenceOff(workplace.layout, desk.name);
  await until(() => running.signalCode === 'SIGKILL');
  expect([isAlive(over.pid), isAlive(overToo.pid)]).toEqual([true, true]);
});

test('fencing reads the reused pid files of version 0.1.0, where an empty first line means that the run is over', async () => {
  const { workplace, desk } = await holding();
  const [over, running] = [1, 2].map(() => spawn('sleep', ['60'], { detached: true, env: {} }));
  onTestFinished(() => {
    for (const child of [over, running]) child.kill('SIGKILL');
  });
  fs.writeFileSync(`${desk.tmp}/0.pid`, `\n${formatIdentity(identityOf(over.pid)).slice(1)}`);
  fs.writeFileSync(`${desk.tmp}/1.pid`, `${formatIdentity(identityOf(running.pid))}7\n`);
  await fenceOff(workplace.layout, desk.name);
  await until(() => running.signalCode === 'SIGKILL');
  expect(isAlive(over.pid)).toBe(true);
});

test('a process may be recorded under a name that no file could have', async () => {
  const { desk } = await holding();
  const name = `team/${'長'.repeat(100)}`;
  desk.recordProcess(name, process.pid);
  expect(fs.readdirSync(desk.tmp)).toEqual([expect.stringMatching(/\.pid$/)]);
  desk.forgetProcess(name);
  expect(fs.readdirSync(desk.tmp)).toEqual([]);
});

test('put never replaces a file of the same name', async () => {
  const { office, held } = await holding();
  office.drop(`${NAME}.md`, 'Another\n', 'done');
  await held.put('done');
  expect([office.text('done', '__x.md'), office.text('done', '__x-2.md')]).toEqual(['Another\n', 'Do it\n']);
});

test.each(['doing', 'waiting', 'done'])('a name that is also in %s/ gets a fresh id when taken', async (state) => {
  const office = new TestOffice({ engineer: 'true' });
  office.drop(state === 'doing' ? `${NAME}@other.inbox.r1.md` : `${NAME}.md`, 'The first\n', state);
  expect((await holding(office)).held.name).toMatch(/^\d{4}-\d\d-\d\d-\d{6}-\w+__engineer__x$/);
});

test.each([
  [
    'a recorded result goes where its status says',
    'r1',
    'status: done\noutcome: failed\ntake: r1',
    'done',
    { outcome: 'failed' },
  ],
  ['a stamped run goes back, with an attempt counted', 'r1', 'status: doing\ntake: r1', 'inbox', { attempts: 1 }],
  [
    "an earlier take's result is not this one's",
    'r2',
    'status: done\noutcome: succeeded\nattempts: 3\ntake: r1',
    'inbox',
    { attempts: 1 },
  ],
  ['an interrupted last attempt fails', 'r1', 'attempts: 2', 'done', { outcome: 'failed', attempts: 3 }],
  ['an edit that was cut short costs nothing', 'e1', 'attempts: 2', 'inbox', { attempts: 2 }],
])('recovery of a desk that is gone: %s', async (_name, takeName, header, state, expected) => {
  const office = new TestOffice({ engineer: 'true' });
  office.drop(`${NAME}@gone.inbox.${takeName}.md`, `---\n${header}\n---\nDo it\n`, 'doing');
  await Promise.all([1, 2, 3].map(() => recoverIn(join(office))));
  expect([office.files('doing'), office.files(state)]).toEqual([[], [`${NAME}.md`]]);
  expect(frontmatterOf(office.text(state))).toMatchObject(expected);
});

test('recovery releases only the subtasks that the parent names', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const [named, unnamed] = ['2027-01-01-101011-a', '2027-01-01-101011-b'];
  for (const id of [named, unnamed]) office.write(`_shared/.state/runs/r1/${id}__engineer__sub.md`, 'Part\n');
  office.drop(`${NAME}@gone.inbox.r1.md`, `---\nstatus: waiting\nsubtasks: [${named}]\ntake: r1\n---\nx`, 'doing');
  await recoverIn(join(office));
  expect([office.files('inbox'), office.files('waiting')]).toEqual([[`${named}__engineer__sub.md`], [`${NAME}.md`]]);
  expect(fs.readdirSync(office.path('_shared/.state/runs'))).toEqual([]);
});

test('a local desk is dead at once if its process is gone, a zombie or another with its id, and never by age', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const own = identityOf(process.pid);
  const parent = start(['sh', '-c', 'sleep 600 & echo $!; exec sleep 600']);
  const zombie = identityOf(Number(await until(parent.output)));
  fakeDesk(office, 'zombie', zombie);
  process.kill(zombie.pid, 'SIGKILL');
  fakeDesk(office, 'gone', { ...own, pid: spawnSync('true').pid });
  fakeDesk(office, 'reused', { ...own, start: '1' });
  fakeDesk(office, 'asleep', own);
  let clock = 0;
  const monitor = new DeskMonitor(join(office).layout, () => clock);
  await expect.poll(() => monitor.deadDesks(undefined).sort()).toEqual(['gone', 'reused', 'zombie']);
  clock = 1e9;
  expect(monitor.deadDesks(undefined)).not.toContain('asleep');
});

test.each([{ boot: 'other' }, { pidNamespace: '1' }])(
  'a desk of %j is dead once its heartbeat has stood still for 30 s',
  (other) => {
    const office = new TestOffice({ engineer: 'true' });
    fakeDesk(office, 'far', { ...identityOf(process.pid), ...other, pid: spawnSync('true').pid });
    const beat = (time) => fs.utimesSync(office.path('_shared/.run/desks/far/heartbeat.lock'), time, time);
    let clock = 0;
    const monitor = new DeskMonitor(join(office).layout, () => clock);
    const isDeadAt = (ms) => {
      clock = ms;
      return monitor.deadDesks(undefined).includes('far');
    };
    beat(1000); // Its clock is decades behind ours.
    expect([isDeadAt(0), isDeadAt(29_000)]).toEqual([false, false]);
    beat(1005);
    expect([isDeadAt(31_000), isDeadAt(60_999), isDeadAt(61_000)]).toEqual([false, false, true]);
  },
);

test('recovery leaves a live desk and a task taken by hand alone', async () => {
  const { office } = await holding();
  office.drop('2027-01-01-101011__engineer__by-hand.md', 'Mine\n', 'doing');
  const before = office.files('doing');
  await recoverIn(join(office));
  expect(office.files('doing')).toEqual(before);
});

test('"not found" needs a scan during which doing/ stood still', async () => {
  const { office, workplace, task } = await holding();
  const { layout } = workplace;
  await until(() => scanStill(layout, () => 0).still);
  expect(gatherFacts(workplace, task).sightings('2020-01-01-000000')).toEqual([]);
  expect(scanStill(layout, () => office.drop('moving.md', 'x', 'doing')).still).toBe(false);
  const locate = () => ({ found: [], still: false });
  expect(gatherFacts(workplace, task, { locate }).sightings('2020-01-01-000000')).toEqual([{ state: 'doing' }]);
});

test('a once-only key makes one task, and a lease has one holder', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const rivals = [1, 2, 3, 4].map(() => join(office));
  const ids = await Promise.all(
    rivals.map((rival) => submitOnce(rival, 'key', () => ({ assignee: 'engineer', title: 'x' }), 'test')),
  );
  expect(office.files('inbox')).toEqual([`${ids[0]}__engineer__x.md`]);
  expect(new Set(ids).size).toBe(1);
  const leases = await Promise.all(rivals.map(({ queue }) => acquireLease(queue, 'job')));
  expect(leases.filter(Boolean)).toHaveLength(1);
  const holder = leases.findIndex(Boolean);
  rivals[holder].close();
  expect(await acquireLease(rivals[(holder + 1) % 4].queue, 'job')).toBeDefined();
  expect(leases[holder].isHeld()).toBe(false);
});

test.skipIf(!fs.existsSync('/dev/shm'))('start-up refuses desks and tasks on different filesystems', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const elsewhere = fs.mkdtempSync('/dev/shm/intray-test-');
  onTestFinished(() => fs.rmSync(elsewhere, { recursive: true }));
  fs.symlinkSync(elsewhere, office.path('_shared/.run'));
  expect(await office.try('up', '--drain')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('different filesystems'),
  });
});
