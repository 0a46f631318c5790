import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Workplace } from '../../src/engine/workplace.js';
import { requestScope } from '../../src/queue/ledger.js';
import { activePauses, setPause } from '../../src/queue/pauses.js';
import { DAY, HOUR } from '../../src/sys/clock.js';
import { TestOffice } from '../support/office.js';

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

function workplaceAhead(days) {
  const workplace = new Workplace(new TestOffice({ clerk: 'true' }).root);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + days * DAY });
  onTestFinished(() => {
    vi.useRealTimers();
    workplace.close();
  });
  return workplace;
}

test('a timed pause from a clock that was ahead is over, and one by hand is not', async () => {
  const { queue, layout } = workplaceAhead(365);
  const pause = { scope: 'office', reason: 'x', since: Date.now() };
  await setPause(queue, { ...pause, cause: 'usage', until: Date.now() + HOUR });
  await setPause(queue, { ...pause, cause: 'person' });
  expect(activePauses(layout, Date.now())).toHaveLength(2);
  vi.useRealTimers();
  expect(activePauses(layout, Date.now()).map(({ cause }) => cause)).toEqual(['person']);
});

test('spend is still counted after a clock that was ahead is put right', async () => {
  const today = Date.now();
  const { queue, ledger } = workplaceAhead(365);
  await queue.desk();
  const spend = { at: new Date(today).toISOString(), day: '', request: 'r', role: 'clerk', take: 't', usd: 1 };
  ledger.record(spend, true);
  expect(ledger.totalOf(requestScope('r'), today)).toEqual({ usd: 1 });
  vi.useRealTimers();
  ledger.record(spend, true);
  expect(ledger.totalOf(requestScope('r'), today)).toEqual({ usd: 2 });
});

test('a retry that was timed by a clock that was ahead is due', async () => {
  const office = new TestOffice({ clerk: 'true' });
  office.drop('2027-01-01-000000__clerk__x.md', '---\nstatus: waiting\nretry_at: 2099-01-01\n---\nx', 'waiting');
  await office.drain();
  expect(office.text('done')).toContain('outcome: succeeded');
});
