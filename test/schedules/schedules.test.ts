import fs from 'node:fs';
import { Cron } from 'croner';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Workplace } from '../../src/engine/workplace.js';
import { ScheduleFolder } from '../../src/features/schedules/folder.js';
import { fireDueSlots } from '../../src/features/schedules/slots.js';
import { parseTimetable } from '../../src/features/schedules/template.js';
import { DAY, HOUR, MINUTE } from '../../src/sys/clock.js';
import { frontmatterOf, TestOffice, until } from '../support/office.js';

const FILE = '_shared/schedules/digest.md';
const template = (pattern, keys = '') =>
  `---\nschedule: ${pattern}\nassignee: worker\n${keys}---\n\nWrite the digest\n`;
const slotsIn = (office, state) =>
  office.files(state).map((file) => /^scheduled_for: "?([^"\s]+)/m.exec(office.text(state, file))[1]);

/** One daemon's schedule duty, on a clock that the test sets. It takes the template to have been written at `written`. */
function clockwork(office, written) {
  const workplace = new Workplace(office.root);
  onTestFinished(() => workplace.close());
  const folder = new ScheduleFolder(workplace);
  return async (now, changedAt = written) => {
    const { templates, problems } = await folder.read();
    expect(problems).toEqual([]);
    return fireDueSlots(workplace, { ...templates[0], changedAt }, now);
  };
}

function finishAll(office) {
  for (const file of office.files('inbox'))
    fs.renameSync(`${office.dir('inbox')}/${file}`, `${office.dir('done')}/${file}`);
}

function officeWith(pattern, zone = 'UTC') {
  const office = new TestOffice({ worker: 'echo ok' }, `timezone: ${zone}`);
  office.write(FILE, template(pattern));
  return office;
}

const NEW_YEAR = Date.parse('2027-01-01T00:00Z');

test.each([
  ['keeps its hour in spring', 'America/New_York', '0 9 * * *', '2027-03-13T00:00Z', 48, '13T09:00-05 14T09:00-04'],
  ['keeps its hour in autumn', 'Europe/Berlin', '0 9 * * *', '2027-10-30T00:00Z', 48, '30T09:00+02 31T09:00+01'],
  [
    'runs a skipped time',
    'America/New_York',
    '30 2 * * *',
    '2027-03-13T00:00Z',
    72,
    '13T02:30-05 14T03:00-04 15T02:30-04',
  ],
  [
    'runs a repeated time once',
    'America/New_York',
    '30 1 * * *',
    '2027-11-06T00:00Z',
    72,
    '06T01:30-04 07T01:30-04 08T01:30-05',
  ],
  [
    'stays hourly in spring',
    'Europe/Berlin',
    '0 * * * *',
    '2027-03-27T23:30Z',
    3,
    '28T01:00+01 28T03:00+02 28T04:00+02',
  ],
  [
    'stays hourly in autumn',
    'Europe/Berlin',
    '0 * * * *',
    '2027-10-30T23:30Z',
    3,
    '31T02:00+02 31T02:00+01 31T03:00+01',
  ],
])('across a daylight-saving change, a schedule %s', async (_, zone, pattern, from, hours, expected) => {
  const office = officeWith(pattern, zone);
  const start = Date.parse(from);
  const tick = clockwork(office, start);
  const fired = [];
  for (let now = start; now <= start + hours * HOUR; now += 10 * MINUTE) {
    await tick(now);
    for (const slot of slotsIn(office, 'inbox')) {
      expect(Date.parse(slot)).toBe(now);
      fired.push(slot.slice(8, 16) + slot.slice(19, 22));
    }
    finishAll(office);
  }
  expect(fired.join(' ')).toBe(expected);
});

test('slots near a clock change agree with what croner works out through Intl', () => {
  const changes = [
    ['America/New_York', '2027-03-14T07:00Z'],
    ['America/New_York', '2027-11-07T06:00Z'],
    ['America/Santiago', '2027-09-05T04:00Z'],
    ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
    ['Asia/Tokyo', '2027-03-14T07:00Z'],
  ];
  const patterns = ['30 2 * * *', '45 1 * * *', '@daily', '*/20 * * * *', '0 */2 * * *', '15 1-3 * * sun'];
  const minutes = fc.integer({ min: -200, max: 200 });
  const agree = ([timezone, change], pattern, offset) => {
    const time = Date.parse(change) + offset * MINUTE;
    const timetable = parseTimetable(pattern, timezone);
    const next = timetable.after(time);
    expect(next).toBe(new Cron(pattern, { timezone }).nextRun(new Date(time)).getTime());
    expect(timetable.latest(next + 999)).toBe(next);
    expect(timetable.latest(next - 1)).toBeLessThanOrEqual(time);
  };
  fc.assert(fc.property(fc.constantFrom(...changes), fc.constantFrom(...patterns), minutes, agree), {
    seed: 5,
    numRuns: 400,
  });
});

test('a month of downtime costs one task, even if daemons wake at different times', async () => {
  const office = officeWith('0 9 * * *');
  const daemons = [0, 1, 2, 3].map(() => clockwork(office, NEW_YEAR));
  await Promise.all(daemons.map((tick, index) => tick(NEW_YEAR + (30 + index) * DAY)));
  expect(office.files('inbox')).toHaveLength(1);
  finishAll(office);
  expect(await daemons[0](NEW_YEAR + 33 * DAY + HOUR)).toBe(NEW_YEAR + 33 * DAY + 9 * HOUR);
  expect(office.files('inbox')).toEqual([]);
});

test('slots are skipped while the last task is unfinished, and go on once it is archived', async () => {
  const office = officeWith('0 * * * *');
  const tick = clockwork(office, NEW_YEAR);
  for (let hour = 1; hour <= 5; hour++) await tick(NEW_YEAR + hour * HOUR);
  expect(slotsIn(office, 'inbox')).toEqual(['2027-01-01T01:00:00Z']);
  expect((await office.json('events')).map(({ type }) => type)).toEqual(['added', 'skipped']);
  finishAll(office);
  await office.run('report');
  await tick(NEW_YEAR + 5.5 * HOUR);
  expect(office.files('inbox')).toEqual([]);
  await tick(NEW_YEAR + 6 * HOUR);
  expect(slotsIn(office, 'inbox')).toEqual(['2027-01-01T06:00:00Z']);
});

test('a lost cursor repeats no slot, and a new pattern owes nothing for the past', async () => {
  const office = officeWith('0 9 * * *');
  const tick = clockwork(office, NEW_YEAR);
  await tick(NEW_YEAR + 9 * HOUR);
  finishAll(office);
  fs.rmSync(office.path('_shared/.state/schedules'), { recursive: true });
  await tick(NEW_YEAR + 10 * HOUR);
  office.write(FILE, template('0 11 * * *'));
  expect(await tick(NEW_YEAR + 12 * HOUR, NEW_YEAR + 12 * HOUR)).toBe(NEW_YEAR + DAY + 11 * HOUR);
  expect(office.files('inbox')).toEqual([]);
});

/** The slots for which tasks are made when a daemon looks at each of these times, in hours from the new year. */
async function slotsMadeAt(pattern, hours, written = NEW_YEAR) {
  const office = officeWith(pattern);
  const tick = clockwork(office, written);
  const made = [];
  for (const hour of hours) {
    await tick(NEW_YEAR + hour * HOUR);
    made.push(...slotsIn(office, 'inbox').map((slot) => slot.slice(2, 13)));
    finishAll(office);
  }
  return made.join(' ');
}

const YEAR = 365 * 24;

test.each([
  ['a year ahead', '0 9 * * *', [9, YEAR + 10, 11, 33, 34, 57], '27-01-01T09 28-01-01T09 27-01-02T09 27-01-03T09'],
  ['a year ahead, and then down', '0 9 * * *', [9, YEAR + 10, 60, 61], '27-01-01T09 28-01-01T09 27-01-03T09'],
  ['a year ahead, twice', '0 9 * * *', [YEAR + 10, 1, YEAR + 11, 2, 9], '28-01-01T09 27-01-01T09'],
  ['some hours ahead', '0 * * * *', [1, 6, 1.5, 2, 3], '27-01-01T01 27-01-01T06 27-01-01T02 27-01-01T03'],
  ['a year behind', '0 9 * * *', [9, 10 - YEAR, 11, 33], '27-01-01T09 27-01-02T09'],
  ['set back over slots', '0 * * * *', [1, 2, 3, 0.5, 1, 2, 3, 4], '27-01-01T01 27-01-01T02 27-01-01T03 27-01-01T04'],
])('after a clock that was %s, no slot is lost or repeated', async (_, pattern, hours, expected) => {
  expect(await slotsMadeAt(pattern, hours)).toBe(expected);
});

test('a schedule that was saved while the clock was ahead runs', async () => {
  expect(await slotsMadeAt('0 9 * * *', [1, 9, 33], NEW_YEAR + YEAR * HOUR)).toBe('27-01-01T09 27-01-02T09');
});

test('a cursor that an earlier version left a year ahead is set back', async () => {
  const office = officeWith('* * * * * *');
  const cursor = { through: Date.now() + YEAR * HOUR, pattern: '* * * * * *', skipped: false };
  office.write('_shared/.state/schedules/digest.json', JSON.stringify(cursor));
  await office.up();
  expect(await office.reaches('done')).toContain('scheduled_by: digest');
});

test('the tasks of a schedule that asks for approval in other words are held', async () => {
  const office = officeWith('@daily');
  office.write(FILE, template('@daily', 'requiresApproval: yes\n'));
  await clockwork(office, NEW_YEAR - HOUR)(NEW_YEAR);
  fs.rmSync(office.path(FILE));
  await office.drain();
  expect(office.text('waiting')).toContain('waiting_for: approval');
});

test("a task has its template's keys, comments, line ends and text", async () => {
  const office = officeWith('@daily', 'Asia/Tokyo');
  const kept = '# 毎朝\r\nassignee: worker\r\npriority: low\r\nbudget: {runs: 3}\r\nticket: 0042\r\n';
  const body = '\r\n# 朝の報告\r\n\r\n## 依頼内容\r\n\r\nまとめて\r\n\r\n## 完了報告\r\n';
  office.write(FILE, `\uFEFF---\r\nschedule：　０　９ * * MON-FRI\r\noutcome: failed\r\n${kept}---\r\n${body}`);
  await clockwork(office, NEW_YEAR - HOUR)(NEW_YEAR);
  const text = office.text('inbox', '__worker__朝の報告.md');
  expect([text.includes(kept), text.endsWith(body), /^(schedule|outcome)[:：]/m.test(text)]).toEqual([
    true,
    true,
    false,
  ]);
  expect(frontmatterOf(text.slice(1))).toMatchObject({ scheduled_by: 'digest', from: 'schedule', title: '朝の報告' });
  expect(slotsIn(office, 'inbox')).toEqual(['2027-01-01T09:00:00+09:00']);
});

test('three daemons make one task for each slot, and go on after each is reported', async () => {
  const office = new TestOffice({ worker: 'echo ok' });
  const daemons = await Promise.all([office.up(), office.up(), office.up()]);
  office.write(FILE, template('* * * * * *'));
  await until(async () => (await office.run('report')) !== undefined && office.files('archive').length >= 4);
  for (const { child } of daemons) child.kill('SIGINT');
  await Promise.all(daemons.map(({ ended }) => ended));
  const slots = ['inbox', 'done', 'archive'].flatMap((state) => slotsIn(office, state));
  expect(new Set(slots).size).toBe(slots.length);
});

test.each([
  ['digest.md', template('0 9 * *'), 'such as "0 9 * * mon-fri"'],
  ['digest.md', template('9:00'), 'must be a cron pattern'],
  ['digest.md', template('0 0 30 2 *'), 'would never run'],
  ['digest.md', template('@daily').replace('schedule', 'cron'), 'schedule is missing'],
  ['digest.md', template('@daily').replace('worker', 'wroker'), 'Did you mean "worker"?'],
  ['digest.md', template('@daily', 'priority: soon\n'), 'urgent, normal or low'],
  ['digest.md', `${template('@daily', 'take: r1\n')}\n---\napproval: required\n---\n`, 'not in the frontmatter'],
  ['digest.txt', template('@daily'), 'Rename it'],
])('check names the bad schedule %s %j', async (name, text, remedy) => {
  const office = new TestOffice({ worker: 'true' });
  office.write(`_shared/schedules/${name}`, text);
  const { code, stdout } = await office.try('check');
  expect([code, stdout]).toEqual([1, expect.stringContaining(remedy)]);
  expect(stdout).toContain(`_shared/schedules/${name}: `);
});

test('a bad schedule is told once, hurts no other, and runs when it is fixed', async () => {
  const office = new TestOffice({ worker: { script: 'echo ok', tick: '200ms' } });
  office.write(FILE, template('every second'));
  office.write('_shared/schedules/other.md', template('* * * * * *', 'title: Other\n'));
  const daemon = await office.up();
  await office.reaches('done', 'other');
  await until(() => daemon.output().includes('digest.md'));
  office.write(FILE, template('* * * * * *'));
  await office.reaches('done', 'digest');
  expect((await office.json('events')).filter(({ type }) => type === 'notice')).toHaveLength(1);
  expect((await office.json('status')).attention).toEqual([]);
});
