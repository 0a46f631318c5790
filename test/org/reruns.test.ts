import fs from 'node:fs';
import { expect, test } from 'vitest';
import { frontmatterOf, TestOffice, until } from '../support/office.js';

const SPLIT = {
  script: 'if [ "$INTRAY_ROUND" = 1 ]; then intray delegate engineer part; else grep ^version | tail -n 1; fi',
  delegates_to: ['engineer'],
};
const VERSIONS = 'echo >> versions; echo "version $(($(wc -l < versions)))"';

test('a task that runs again waits for its dependencies again, and gets their new reports', async () => {
  const office = new TestOffice({ engineer: VERSIONS, reader: 'grep ^version | sort | tail -n 1' });
  const first = await office.add('engineer', 'a');
  const second = await office.add('reader', 'b', '--after', first);
  await office.drain();
  await office.run('retry', first);
  expect((await office.json('retry', second)).state).toBe('waiting');
  await office.drain();
  expect((await office.json('show', second)).report).toBe('version 2');
});

test('a manager that runs again starts from round 1, and a retried subtask goes up by itself', async () => {
  const office = new TestOffice({ pm: SPLIT, engineer: VERSIONS });
  const id = await office.add('pm', 'whole');
  await office.drain();
  await office.run('retry', id);
  await office.drain();
  expect(office.text('done', id)).toContain('version 2');
  office.role('pm', { ...SPLIT, script: 'grep ^version' });
  await office.run('retry', (await office.json('show', id)).tree.subtasks[0].id);
  await office.drain();
  expect((await office.json('report')).requests.map(({ title }) => title)).toEqual(['whole', 'part']);
  expect(office.files('done')).toEqual([]);
});

test('rework may follow the review that rejected it, and gets its report; nothing may follow its own parent', async () => {
  const office = new TestOffice({
    pm: {
      script: `case $INTRAY_ROUND in
        1) intray delegate reviewer review > review; intray delegate engineer x --continues $INTRAY_TASK 2> refused || true ;;
        2) intray delegate engineer rework --after $(cat review) ;;
      esac`,
      delegates_to: ['engineer', 'reviewer'],
    },
    reviewer: 'intray fail --rejected "Too slow"',
    engineer: 'grep "Too slow"',
  });
  await office.add('pm', 'x');
  await office.drain();
  expect(office.text('done', 'rework')).toContain('outcome: succeeded');
  expect(office.read('refused')).toContain('waits for this subtask');
});

test('amending a claimed task leaves it with its claimer; done on a manager ends it and its subtasks', async () => {
  const office = new TestOffice({ pm: SPLIT, engineer: {} });
  const id = await office.add('pm', 'whole');
  await office.drain();
  const part = await office.json('claim', 'engineer');
  expect((await office.json('amend', part.id, 'Also this')).state).toBe('doing');
  expect((await office.json('done', id, 'Did it myself')).outcome).toBe('succeeded');
  expect(office.text('done', part.id)).toMatch(/outcome: cancelled[\s\S]*Also this/);
});

test('a file moved to waiting/ stays there although its conditions are met', async () => {
  const office = new TestOffice({ engineer: 'true' });
  await office.add('engineer', 'x', '--not-before', '2020-01-01');
  const [name] = office.files('inbox');
  fs.renameSync(`${office.dir('inbox')}/${name}`, `${office.dir('waiting')}/${name}`);
  await office.drain();
  expect(office.files('waiting')).toEqual([name]);
});

test('an approval lasts through routing, and routes match whole words', async () => {
  const pm = { script: 'true', delegates_to: ['orchestrator'] };
  const office = new TestOffice(
    { orchestrator: { script: 'true', delegates_to: ['a', 'b'] }, a: pm, b: pm },
    'routes: {a: [app, サイト, site]}',
  );
  await office.run('approve', await office.add('orchestrator', 'The app.', '--approval'));
  for (const title of ['顧客インサイト', 'The off-site dinner', 'See https://app.example.com/app'])
    await office.add('orchestrator', title);
  await office.drain();
  expect((await office.json('ls', '--state', 'done')).map(({ assignee }) => assignee)).toEqual([
    'a',
    'orchestrator',
    'orchestrator',
    'orchestrator',
  ]);
});

test('the last good settings hold for the commands inside a run, and across a restart', async () => {
  const office = new TestOffice({ pm: SPLIT, engineer: VERSIONS }, 'timezone: Asia/Tokyo');
  await office.drain();
  office.role('pm', { ...SPLIT, timeout: 30 });
  office.write('_shared/COMPANY.md', '---\ntimezone: Tokio\n---\n');
  office.write('roles/engineer/AGENTS.md', '');
  await office.add('pm', 'whole');
  await office.drain();
  expect(office.text('done', 'whole')).toMatch(/\+09:00[\s\S]*outcome: succeeded/);
  expect((await office.json('status')).attention.map(({ text }) => text.split(':')[0])).toEqual([
    '_shared/COMPANY.md',
    'roles/engineer/AGENTS.md',
    'roles/pm/AGENTS.md',
  ]);
});

test('a misspelt condition, a folder of tasks and a bad finished subtask are all told', async () => {
  const office = new TestOffice({ pm: SPLIT, engineer: {} });
  office.drop('a.md', '---\nassignee: pm\naproval: required\n---\nx');
  office.write('_shared/tasks/inbox/engineer/b.md', 'x');
  await office.add('pm', 'whole');
  await office.drain();
  const part = office.files('inbox').find((name) => name.includes('part'));
  office.drop(part, office.text('inbox', part).replace('status: inbox', 'outcome: fine'), 'done');
  fs.rmSync(`${office.dir('inbox')}/${part}`);
  await office.drain();
  expect(frontmatterOf(office.text('waiting')).waiting_for).toContain(`a fix to done/${part}`);
  expect(await office.run('status')).toMatch(/Did you mean "approval"[\s\S]*Tasks in a folder/);
});

test('one kick carries a request through an office that has no daemon', async () => {
  const office = new TestOffice({
    orchestrator: { script: 'true', delegates_to: ['pm'] },
    pm: SPLIT,
    engineer: VERSIONS,
  });
  const id = await office.add('orchestrator', 'whole');
  await office.run('kick', 'orchestrator');
  expect(await office.run('wait', id)).toBe('version 1\n');
  await until(() => fs.readdirSync(office.path('_shared/.run/desks')).length === 0);
});

test('a run that writes to its own task is held for a person, and a touch costs no run', async () => {
  const office = new TestOffice({
    writer: 'echo run >> runs; echo Done >> "$(echo _shared/tasks/doing/$INTRAY_TASK*)"',
    toucher: 'echo run >> touches; touch _shared/tasks/doing/$INTRAY_TASK*',
  });
  for (const role of ['writer', 'toucher']) await office.add(role, 'x');
  await office.drain();
  expect([office.lines('runs').length, office.lines('touches').length]).toEqual([3, 1]);
  expect(office.text('waiting')).toContain('its file changed during each of 3 runs');
});

test('a copy of a finished task is a new task; names that only look temporary are tasks', async () => {
  const office = new TestOffice({ orchestrator: 'true' });
  const id = await office.add('orchestrator', 'January');
  await office.drain();
  office.drop('february.md', office.text('done').replace('take:', 'conversation: old\ntake:'));
  for (const name of ['#123 crash.md', '~30 customers.md', '_template-update.md']) office.drop(name, 'x');
  await office.drain();
  expect(office.files('done')).toHaveLength(5);
  expect(office.text('done', 'february')).not.toMatch(new RegExp(`${id}|conversation`));
});

test('tasks that share a plain id go up to their manager one by one, and cancelling one spares the others', async () => {
  const office = new TestOffice({ pm: { delegates_to: ['engineer'] }, engineer: {} });
  for (const slug of 'ab')
    office.drop(
      `2027-01-01-101010__engineer__${slug}.md`,
      `---\nfrom: pm\n---\n${slug}\n## Report\ndid ${slug}\n`,
      'done',
    );
  office.drop('2027-01-01-101010__engineer__c.md', 'Unrelated');
  await office.run('report');
  const claimed = await office.json('claim', 'pm');
  expect(claimed.text.match(/^did \w/gm)).toHaveLength(1);
  await office.run('cancel', (await office.json('ls', '--role', 'pm', '--state', 'inbox'))[0].id);
  expect(office.files('inbox')).toEqual(['2027-01-01-101010__engineer__c.md']);
});
