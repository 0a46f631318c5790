import fs from 'node:fs';
import { expect, test } from 'vitest';
import { TestOffice, until } from '../support/office.js';
import { canMount, fill, makeRoom, ontoSmallDisk } from './small-disk.js';

const noticesOf = async (office) => (await office.json('events')).filter(({ type }) => type === 'notice');

test.runIf(canMount).each([
  ['bytes', 'size=32m', 1 << 20],
  ['inodes', 'size=32m,nr_inodes=1000', 0],
])('out of %s, the office pauses with one message, loses nothing and goes on', async (_, options, bytesEach) => {
  const office = new TestOffice({ worker: 'until [ -d go ]; do sleep 0.02; done; echo finished' });
  await ontoSmallDisk(office, options);
  office.write('later/.keep', '');
  const daemons = [await office.up(), await office.up()];
  const ids = [];
  for (let count = 0; count < 5; count++) ids.push(await office.add('worker', `Task ${count}`));
  await until(() => office.files('doing').length === 2);

  fill(office, bytesEach);
  const said = () => daemons.flatMap((daemon) => daemon.output().match(/.*is paused.*/g) ?? []);
  await until(() => said().length > 0);
  fs.renameSync(office.path('later'), office.path('go'));
  await until(() => office.files('done').length === 2);
  const status = await office.json('status');
  expect(status.attention).toMatchObject([{ kind: 'pause', text: expect.stringContaining('its disk') }]);
  expect(status.counts).toMatchObject({ inbox: 3, doing: 0, done: 2 });
  expect((await office.try('doctor')).code).toBe(1);

  makeRoom(office);
  await until(() => office.files('done').length === 5);
  for (const id of ids)
    expect(office.text('done', id)).toMatch(/outcome: succeeded[\s\S]*attempts: 1[\s\S]*finished\n/);
  expect([said().length, (await noticesOf(office)).length]).toEqual([1, 1]);
  expect((await office.json('status')).attention).toEqual([]);
});

test.runIf(canMount)('a disk that something else keeps full loses no task and no attempt', async () => {
  const office = new TestOffice({ worker: 'until [ -d go ]; do sleep 0.02; done; echo finished' });
  const { inside } = await ontoSmallDisk(office, 'size=32m');
  office.write('later/.keep', '');
  const daemon = await office.up();
  const ids = [await office.add('worker', 'First'), await office.add('worker', 'Second')];
  await office.reaches('doing');

  office.write('junk/.keep', '');
  const greed = `for (;;) try { fs.appendFileSync(process.env.INTRAY_OFFICE + '/junk/hog', Buffer.alloc(1 << 16)) } catch {}`;
  const hog = inside(process.execPath, '-e', greed);
  await until(() => /disk is full/.test(daemon.output()));
  fill(office, 4096);
  fs.renameSync(office.path('later'), office.path('go'));
  expect(await office.try('add', 'worker', 'Refused')).toMatchObject({ code: 1, stdout: '' });
  expect(await office.run('status')).toContain('disk is full');

  hog.child.kill('SIGKILL');
  await hog.ended;
  makeRoom(office);
  for (const id of ids) expect(await office.reaches('done', id)).toMatch(/attempts: 1\n[\s\S]*finished\n/);
  expect(office.files('done')).toHaveLength(2);
});

test('below `keep.free` no run starts, and a later daemon goes on', async () => {
  const office = new TestOffice({ worker: 'echo ok' }, 'keep: {free: 9000TB}');
  await office.add('worker', 'Held');
  expect(await office.run('status')).toContain('its disk is full');
  await office.drain();
  await office.drain();
  expect([office.files('inbox').length, office.files('done').length]).toEqual([1, 0]);
  expect(await noticesOf(office)).toHaveLength(1);
  office.write('_shared/COMPANY.md', 'Room again\n');
  await office.up();
  await office.reaches('done', 'held');
});
