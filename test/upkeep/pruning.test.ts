import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { prune } from '../../src/features/upkeep/prune.js';
import { keepOf } from '../../src/features/upkeep/settings.js';
import { prepare } from '../../src/org/submit.js';
import { acquireLease } from '../../src/queue/lease.js';
import { claimOnce } from '../../src/queue/once.js';
import { DAY } from '../../src/sys/clock.js';
import { textOf } from '../../src/task/task.js';
import { TestOffice, until } from '../support/office.js';
import { workplaceOf } from './later.js';

function age(file, days) {
  const time = new Date(Date.now() - days * DAY);
  fs.utimesSync(file, time, time);
}

function plant(office, file, days, bytes = 10) {
  office.write(file, Buffer.alloc(bytes, 'x'));
  age(office.path(file), days);
  return file;
}

const left = (office, files) => files.filter((file) => fs.existsSync(office.path(file)));
const dayAgo = (days) => new Date(Date.now() - days * DAY).toISOString().slice(0, 10);
const keysOf = (office) =>
  fs
    .readdirSync(office.path('_shared/.state/once'))
    .map((name) => office.read(`_shared/.state/once/${name}/key`))
    .sort();
const pruneAgain = (office) => fs.rmSync(office.path('_shared/.run/pruned'));

test('by default old logs and events go, and tasks and spend stay', async () => {
  const office = new TestOffice({ worker: 'true' });
  const old = [
    plant(office, '_shared/.run/logs/a/1-rabc.log', 31),
    plant(office, `_shared/.run/logs/daemon/${dayAgo(31)}.jsonl`, 31),
    plant(office, `_shared/.state/events/${dayAgo(92)}/desk.jsonl`, 92),
  ];
  const kept = [
    plant(office, '_shared/.run/logs/b/1-rdef.log', 29),
    plant(office, `_shared/.state/events/${dayAgo(89)}/desk.jsonl`, 89),
    plant(office, `_shared/.state/spend/${dayAgo(900)}/desk.jsonl`, 900),
    plant(office, '_shared/tasks/archive/2020-01-01/2020-01-01-000000__worker__a.md', 900),
    plant(office, '_shared/tasks/done/2020-01-01-000001__worker__b.md', 900),
  ];
  await office.drain();
  expect(left(office, [...old, '_shared/.run/logs/a', ...kept])).toEqual(kept);
});

test('over the size the oldest go first, and one giant does not push the others out', async () => {
  const office = new TestOffice({ worker: 'true' }, 'keep: {logs_size: 1MB, events_size: 1 MiB}');
  const logs = [2, 3, 4].map((days) => plant(office, `_shared/.run/logs/t${days}/1-r${days}.log`, days, 400_000));
  const giant = plant(office, '_shared/.run/logs/giant/1-r1.log', 1, 2_000_000);
  const events = [2, 3, 4].map((days) => plant(office, `_shared/.state/events/${dayAgo(days)}/d.jsonl`, days, 400_000));
  await office.drain();
  expect(left(office, [giant, ...logs, ...events])).toEqual([...logs.slice(0, 2), ...events.slice(0, 2)]);
});

test('old and surplus attachments go, but none that a task outside the archive names, nor a new one', async () => {
  const office = new TestOffice({ worker: {} }, 'keep: {attachments_size: 1MB}');
  const attach = (ts, days, bytes) => {
    const file = plant(office, `_shared/.state/slack/files/C0-${ts}/1-図.png`, days, bytes);
    age(path.dirname(office.path(file)), days);
    return file;
  };
  const kept = [attach('1.1', 0, 2_000_000), attach('2.2', 5, 600_000), attach('3.3', 200, 10)];
  const old = [attach('4.4', 6, 600_000), attach('5.5', 91, 10)];
  await office.add('worker', 'Look', '--body', `- ${office.path(kept[2])}`);
  await office.drain();
  expect(left(office, [...old, ...kept])).toEqual(kept);
});

test("a live run's log stays, however old and large", async () => {
  const office = new TestOffice({ worker: { script: 'seq 9999; gate end', tick: '200ms' } }, 'keep: {logs_size: 1KB}');
  await office.up();
  const id = await office.add('worker', 'Long');
  const folder = `_shared/.run/logs/${id}`;
  const log = `${folder}/${await until(() => fs.existsSync(office.path(folder)) && fs.readdirSync(office.path(folder))[0])}`;
  await until(() => office.read(log).endsWith('9999\n'));
  age(office.path(log), 50);
  const other = plant(office, '_shared/.run/logs/a/1-rabc.log', 60);
  pruneAgain(office);
  await until(() => left(office, [other]).length === 0);
  expect(left(office, [log])).toEqual([log]);
});

test('old keys go, but no held lease, no payload, and no notice whose cause stands', async () => {
  const office = new TestOffice({ worker: 'true' }, 'keep: {keys_count: 5}');
  const { queue } = workplaceOf(office);
  await office.add('worker', 'Deploy', '--approval');
  await office.drain();
  const lease = await acquireLease(queue, 'slack');
  await claimOnce(queue, 'unknown', () => ({ cargo: 'x' }));
  for (const key of ['slack.old', 'notice.dealt-with']) await claimOnce(queue, key, () => ({}));
  const once = office.path('_shared/.state/once');
  for (const name of fs.readdirSync(once)) age(path.join(once, name), 91);
  for (const days of [84, 85, 86, 87, 88]) age(await claimOnce(queue, `slack.${days}`, () => ({ id: 'x' })), days);
  age(await claimOnce(queue, 'schedule.digest.1', () => ({ turn: '{}' })), 2);
  pruneAgain(office);
  await office.drain();
  expect(lease.isHeld()).toBe(true);
  lease.release();
  expect(keysOf(office)).toEqual([
    expect.stringMatching(/^notice\.wait\./),
    ...['slack.84', 'slack.85', 'slack.86', 'slack.87', 'unknown'],
  ]);
  expect((await office.json('events')).filter(({ type }) => type === 'notice')).toHaveLength(1);
});

test('a task and a notice that a crash left in their keys come out, once', async () => {
  const office = new TestOffice({ worker: 'echo ran >> ran' });
  await office.drain();
  const workplace = workplaceOf(office);
  const task = prepare(workplace, { assignee: 'worker', title: 'Left behind' });
  await claimOnce(workplace.queue, 'slack.1', () => ({ id: task.id, [`${task.name}.md`]: textOf(task) }));
  const notice = JSON.stringify({ key: 'k', text: 'Hear this', at: new Date().toISOString() });
  await claimOnce(workplace.queue, 'notice.k', () => ({ notice }));
  await Promise.all([office.drain(), office.drain()]);
  expect(office.lines('ran')).toEqual(['ran']);
  expect((await office.run('report')).match(/Hear this/g)).toHaveLength(1);
});

test.each([
  ['keep: {logs: 365}', 'such as 30d'],
  ['keep: {log: 365d}', 'Did you mean "logs"?'],
  ['keep: {logs_size: 5}', 'such as 500MB'],
  ['keeps: {logs: forever}', 'Did you mean "keep"?'],
])('with "%s" nothing is pruned, work goes on, and check says why', async (company, remedy) => {
  const office = new TestOffice({ worker: 'true' }, company);
  const log = plant(office, '_shared/.run/logs/a/1-rabc.log', 100);
  await office.add('worker', 'Work');
  await office.drain();
  expect([left(office, [log]), office.files('done').length]).toEqual([[log], 1]);
  expect(await office.try('check')).toMatchObject({ code: 2, stdout: expect.stringContaining(remedy) });
});

test('a clock that leaps a year ahead prunes nothing, until the leap has lasted a day', async () => {
  const office = new TestOffice({ worker: 'true' });
  const workplace = workplaceOf(office);
  const pruneAt = (days) => prune(workplace, keepOf(workplace.office).keep, Date.now() + days * DAY, async () => []);
  const files = [
    plant(office, '_shared/.run/logs/a/1-rabc.log', 2),
    plant(office, `_shared/.state/events/${dayAgo(2)}/desk.jsonl`, 2),
    path.relative(office.root, await claimOnce(workplace.queue, 'slack.1', () => ({}))),
  ];
  for (const days of [0, 365, 365.5, 0.1, 1.2, 365]) await pruneAt(days);
  expect(left(office, files)).toEqual(files);
  await pruneAt(366.1);
  expect(left(office, files)).toEqual([]);
});
