import fs from 'node:fs';
import { expect, test } from 'vitest';
import { ids, releasedOffice } from '../released/office.js';
import { frontmatterOf } from '../support/office.js';

const succeeded = (report, more = {}) => ({ outcome: 'succeeded', report: expect.stringContaining(report), ...more });

test('work that the released version had under way, or due, goes on by itself', async () => {
  const office = releasedOffice();
  const [desk] = fs.readdirSync(office.path('_shared/.run/desks'));
  await office.up();
  const ended = (id) => office.json('wait', id);

  // The killed run costs an attempt, and the manager gets the reports from before and after.
  expect(await ended(ids.manager)).toMatchObject(succeeded('Did it quickly\nDid it slowly'));
  expect(frontmatterOf(office.text('done', 'slow-part'))).toMatchObject({ outcome: 'succeeded', attempts: 2 });
  expect(frontmatterOf(office.text('done', 'quick-part'))).toMatchObject({ attempts: 1 });
  expect(await ended(ids.amended)).toMatchObject(succeeded('in French'));
  expect(office.text('done', ids.amended).match(/Write it in French/g)).toHaveLength(1);
  expect(await ended(ids.retry)).toMatchObject(succeeded('Second time lucky', { attempts: 2 }));
  await expect.poll(() => fs.readdirSync(office.path('_shared/.state/mail'))).toEqual([]);
  await expect.poll(() => fs.readdirSync(office.path('_shared/.run/desks'))).not.toContain(desk);
});

test('what waited for a person still waits, is told once, and goes on at their word', async () => {
  const office = releasedOffice();
  await office.drain();
  for (const id of [ids.question, ids.approval, ids.budget]) expect(office.text('waiting', id)).toBeDefined();
  expect(office.files('inbox').filter((name) => name.includes('__clerk__'))).toHaveLength(51);

  const told = async () => (await office.json('report')).notices;
  const notices = await told();
  expect(notices.filter(({ task }) => task === ids.question)).toMatchObject([
    { kind: 'answer', text: expect.stringContaining('Which colour?'), remedy: expect.stringContaining(ids.question) },
  ]);
  expect(notices.filter(({ task }) => task === ids.approval)).toMatchObject([{ kind: 'approval' }]);
  expect(await told()).toEqual([]);

  await office.run('answer', ids.question, 'Blue');
  await office.run('approve', ids.approval);
  await office.run('resume', 'clerk');
  await office.drain();
  expect(await office.json('show', ids.question)).toMatchObject(succeeded('Painted blue'));
  expect(await office.json('show', ids.approval)).toMatchObject(succeeded('Did it quickly'));
  // This one had been approved already.
  expect(await office.json('show', ids.approved)).toMatchObject(succeeded('Filed'));
  const filed = await office.json('ls', '--role', 'clerk');
  expect(filed.map(({ outcome }) => outcome)).toEqual(Array(51).fill('succeeded'));
});

test('a budget of two runs, granted once more and three spent, has one run left', async () => {
  const office = releasedOffice();
  await office.run('answer', ids.budget, 'Yes');
  await office.drain('spender');
  expect(office.lines('spent')).toHaveLength(4);
  expect(office.text('waiting', ids.budget)).toContain('used up');
  await office.run('approve', ids.budget);
  await office.drain('spender');
  expect(await office.json('show', ids.budget)).toMatchObject(succeeded('Paid'));
});

test('its archive, logs and events open, and its saved outlines hide no edit', async () => {
  const office = releasedOffice();
  expect(await office.json('show', ids.archived)).toMatchObject(succeeded('Did it quickly', { title: '古い依頼' }));
  expect(await office.run('logs', ids.archived)).toContain('Did it quickly');
  const events = await office.json('events', ids.archived, '--since', '2024-06-01');
  expect(events.map(({ type }) => type)).toEqual(['added', 'started', 'succeeded', 'archived']);

  office.drop('2024-06-03-180010__clerk__form.md', 'Form 99\n');
  const titles = (await office.json('ls', '--role', 'clerk')).map(({ title }) => title);
  expect([titles.length, titles.includes('Form 99'), titles.includes('Form 10')]).toEqual([51, true, false]);

  await office.run('retry', ids.archived);
  await office.drain('quick');
  expect(frontmatterOf(office.text('done', ids.archived))).toMatchObject({ outcome: 'succeeded' });
});
