import fs from 'node:fs';
import { expect, test } from 'vitest';
import { TestOffice, until } from '../support/office.js';

const SAVED = '_shared/.run/outlines-inbox.json';
const nameOf = (index: number, role = 'worker') => `2027-01-01-1000${String(index).padStart(2, '0')}-a__${role}__t.md`;

/** An office whose long inbox has been saved. */
async function outlined(extra: Record<string, string> = {}) {
  const office = new TestOffice({ worker: 'true', orchestrator: { delegates_to: ['worker'] } });
  fs.mkdirSync(office.path('_shared/.run'));
  for (let index = 0; index < 60; index++) office.drop(nameOf(index), `---\ntitle: 仕事 ${index}\n---\nDo it\n`);
  for (const [name, text] of Object.entries(extra)) office.drop(name, text);
  fs.utimesSync(`${office.dir('inbox')}/${nameOf(1)}`, 1000, 1000);
  await until(async () => {
    fs.rmSync(office.path(SAVED), { force: true });
    await office.run('ls');
    return office.read(SAVED).includes('"仕事 1"');
  });
  return office;
}

async function looks(office: TestOffice) {
  const { roles, counts, attention } = await office.json('status');
  return { tasks: await office.json('ls'), roles, counts, attention: attention.map(({ key }) => key) };
}

test('ls and status say the same with saved outlines as without, whatever has happened to the files', async () => {
  const office = await outlined({
    '2027-01-02-100000-a__worker__later.md': '---\nnot_before: 2999-01-01\n---\nLater\n',
    '2027-01-02-100001-a__orchestrator__routed.md': '@worker please\n',
    '2027-01-02-100002-a__orchestrator__kept.md': 'Think about it\n',
    '2027-01-02-100003-a__nobody__lost.md': 'Who?\n',
  });
  const at = (index: number) => `${office.dir('inbox')}/${nameOf(index)}`;
  // An edit that keeps the inode, the size and the time.
  fs.writeFileSync(at(1), '---\ntitle: 変更 1\n---\nDo it\n');
  fs.utimesSync(at(1), 1000, 1000);
  fs.writeFileSync(at(2), '---\npriority: [\n---\n');
  fs.renameSync(at(3), `${office.dir('done')}/${nameOf(3)}`);
  fs.rmSync(at(4));
  office.drop('new.md', '---\nassignee: worker\npriority: urgent\n---\nNew\n');

  const withSaved = await looks(office);
  fs.rmSync(office.path('_shared/.run'), { recursive: true });
  expect(withSaved).toEqual(await looks(office));
  expect(withSaved.tasks.map(({ title }) => title)).toContain('変更 1');
  expect(withSaved.roles.map(({ name, ready }) => [name, ready])).toEqual([
    ['orchestrator', 1],
    ['worker', 59],
  ]);
  expect(fs.existsSync(office.path('_shared/.run'))).toBe(false);
});

test('an unchanged file is not parsed again, unless another version saved its outline', async () => {
  const office = await outlined();
  expect(fs.statSync(office.path(SAVED)).mode & 0o077).toBe(0);
  const marked = office.read(SAVED).replaceAll('仕事 59', 'as saved');
  office.write(SAVED, marked);
  expect(await office.run('ls')).toContain('as saved');
  office.write(SAVED, JSON.stringify({ ...JSON.parse(marked), writer: '0.0.0-other' }));
  expect(await office.run('ls')).toContain('仕事 59');
});

test('saved outlines that are damaged, or cannot be written, change nothing', async () => {
  const office = await outlined();
  const [listing, saved] = [await office.run('ls'), office.read(SAVED)];
  for (const damaged of ['', saved.slice(0, saved.length / 2), '\0'.repeat(4096)]) {
    office.write(SAVED, damaged);
    expect(await office.run('ls')).toBe(listing);
  }
  fs.rmSync(office.path(SAVED));
  fs.mkdirSync(office.path(SAVED));
  expect(await office.run('ls')).toBe(listing);
  expect(fs.readdirSync(office.path('_shared/.run'))).toEqual(['outlines-inbox.json']);
});

test('the titles of tasks that have gone are not kept', async () => {
  const [emptied, pruned] = await Promise.all([outlined(), outlined()]);
  for (const file of emptied.files('inbox')) fs.rmSync(`${emptied.dir('inbox')}/${file}`);
  await emptied.run('ls');
  await pruned.run('up', '--drain');
  expect([emptied, pruned].map((office) => fs.existsSync(office.path(SAVED)))).toEqual([false, false]);
});
