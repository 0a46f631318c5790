import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { TestOffice } from '../support/office.js';

test('doctor says when a schedule is next due, and names a bad one once', async () => {
  const office = new TestOffice({ clerk: 'true' }, 'timezone: Asia/Tokyo');
  office.write('_shared/schedules/yearly.md', '---\nschedule: 0 9 1 4 *\nassignee: clerk\n---\nPlan the year\n');
  expect((await office.json('doctor')).findings.filter(({ area }) => area === 'schedules')).toEqual([
    { level: 'ok', area: 'schedules', text: expect.stringContaining('-04-01T09:00:00+09:00') },
  ]);
  office.write('_shared/schedules/wrong.md', '---\nschedule: often\nassignee: clerk\n---\nWrong\n');
  const { code, stdout } = await office.try('doctor', '--json');
  const named = JSON.parse(stdout).findings.filter(({ text }) => text.includes('wrong.md'));
  expect([code, named]).toMatchObject([1, [{ level: 'problem', area: 'tasks' }]]);
});

test('below `keep.free` no task is scheduled, and a later daemon goes on', async () => {
  const office = new TestOffice({ worker: 'echo ok' }, 'keep: {free: 9000TB}');
  office.write('_shared/schedules/often.md', '---\nschedule: "* * * * * *"\nassignee: worker\n---\nOften\n');
  office.write(
    '_shared/.state/schedules/often.json',
    JSON.stringify({ through: Date.now() - 5000, pattern: '* * * * * *' }),
  );
  await office.drain();
  expect([office.files('inbox'), office.files('done')]).toEqual([[], []]);
  office.write('_shared/COMPANY.md', 'Room again\n');
  await office.up();
  await office.reaches('done', 'often');
});

test('pruning forgets how far a schedule had got only once its file is removed', async () => {
  const office = new TestOffice({ clerk: 'true' });
  office.write('_shared/schedules/kept.md', '---\nschedule: "@yearly"\nassignee: clerk\n---\nYearly\n');
  for (const name of ['kept', 'removed'])
    office.write(`_shared/.state/schedules/${name}.json`, JSON.stringify({ through: Date.now(), pattern: '@yearly' }));
  await office.drain();
  expect(fs.readdirSync(office.path('_shared/.state/schedules'))).toEqual(['kept.json']);
});

const APPLE_DOUBLE = Buffer.from('0005160700020000ff4d6163', 'hex');
const CONTENTS = [APPLE_DOUBLE, '', '{"cut', 'null', '7', '[1]', '{}', '{"at":5,"scope":1,"id":[],"event":null}'];

function litter(folder) {
  for (const name of ['._x.json', '._x.jsonl', '._x.md', '.DS_Store'])
    fs.writeFileSync(`${folder}/${name}`, APPLE_DOUBLE);
  for (const ending of ['json', 'jsonl']) {
    for (const [index, content] of CONTENTS.entries())
      fs.writeFileSync(`${folder}/junk${index}.${ending}`, Buffer.concat([Buffer.from(content), Buffer.from('\n')]));
    fs.mkdirSync(`${folder}/folder.${ending}`);
    fs.symlinkSync(`loop.${ending}`, `${folder}/loop.${ending}`);
    execFileSync('mkfifo', [`${folder}/pipe.${ending}`]);
  }
}

test('junk in every folder of an office hurts only itself', async () => {
  const office = new TestOffice({
    clerk: { script: 'intray remember "A note"', budget: { runs: 9 } },
    other: 'echo ok',
  });
  office.write('_shared/schedules/daily.md', '---\nschedule: "@daily"\nassignee: other\n---\nDaily\n');
  office.write('_shared/.state/schedules/daily.json', '{"through": "soon", "pattern": "@daily"}');
  const first = await office.add('clerk', 'First');
  await office.add('other', 'Unmetered');
  await office.add('other', 'Held', '--approval');
  await office.drain();
  for (const name of ['pauses', 'mail', 'grants', 'runs']) office.write(`_shared/.state/${name}/.keep`, '');
  const roots = ['_shared/.state', '_shared/.run', '_shared/schedules', 'roles'].map((name) => office.path(name));
  for (const folder of execFileSync('find', [...roots, '-type', 'd'], { encoding: 'utf8' })
    .trim()
    .split('\n'))
    litter(folder);
  fs.rmSync(office.path('_shared/.run/pruned'));

  await office.add('clerk', 'Second');
  const { code, stderr } = await office.try('up', '--drain');
  expect([code, stderr]).toEqual([0, expect.not.stringMatching(/Error|E[A-Z]{4,}:|Cannot read|not a function/)]);
  expect(office.text('done', 'second')).toContain('outcome: succeeded');
  expect(office.read('roles/clerk/DOCS.md').match(/^- .*/gm)).toHaveLength(2);
  for (const command of [
    'status',
    'ls',
    'events',
    'usage',
    `show ${first}`,
    `logs ${first}`,
    'pause',
    'resume',
    'report',
  ])
    expect(await office.run(...command.split(' '))).not.toMatch(/undefined|NaN|\[object/);
});
