import fs from 'node:fs';
import { expect, test } from 'vitest';
import { readEntries } from '../../src/queue/entry.js';
import { Queue } from '../../src/queue/queue.js';
import { TestOffice, until } from '../support/office.js';

const nameOf = (index: number) => `2027-01-01-1000${String(index).padStart(2, '0')}-a__worker__t.md`;

function longInbox() {
  const office = new TestOffice({ worker: 'true', orchestrator: { delegates_to: ['worker'] } });
  for (let index = 0; index < 60; index++) office.drop(nameOf(index), `---\ntitle: 仕事 ${index}\n---\nDo it\n`);
  const at = (index: number) => `${office.dir('inbox')}/${nameOf(index)}`;
  fs.utimesSync(at(1), 1000, 1000);
  const changeFiles = () => {
    // An edit that keeps the inode, the size and the time.
    fs.writeFileSync(at(1), '---\ntitle: 変更 1\n---\nDo it\n');
    fs.utimesSync(at(1), 1000, 1000);
    fs.writeFileSync(at(2), '---\npriority: [\n---\n');
    fs.renameSync(at(3), `${office.dir('done')}/${nameOf(3)}`);
    fs.rmSync(at(4));
    office.drop('new.md', '---\nassignee: worker\npriority: urgent\n---\nNew\n');
  };
  return { office, changeFiles };
}

test('ls and status show the files as they are now, and write nothing', async () => {
  const { office, changeFiles } = longInbox();
  office.drop('2027-01-02-100000-a__worker__later.md', '---\nnot_before: 2999-01-01\n---\nLater\n');
  office.drop('2027-01-02-100001-a__orchestrator__routed.md', '@worker please\n');
  office.drop('2027-01-02-100002-a__orchestrator__kept.md', 'Think about it\n');
  office.drop('2027-01-02-100003-a__nobody__lost.md', 'Who?\n');
  expect(await office.run('ls')).toContain('仕事 59');
  changeFiles();

  expect((await office.json('ls')).map(({ title }) => title)).toContain('変更 1');
  expect((await office.json('status')).roles.map(({ name, ready }) => [name, ready])).toEqual([
    ['orchestrator', 1],
    ['worker', 59],
  ]);
  expect(fs.existsSync(office.path('_shared/.run'))).toBe(false);
});

test('a process that lists again parses only what has changed, and sees what a new process does', async () => {
  const { office, changeFiles } = longInbox();
  const newQueue = () => new Queue(office.root, () => 'UTC');
  const queue = newQueue();
  const entries = () => readEntries(queue, 'inbox');
  const remembered = await until(() => {
    const [first, second] = [entries(), entries()];
    return first.every((entry, index) => entry === second[index]) && first;
  });
  changeFiles();

  const seen = (entry) => [entry.name, entry.task?.title, entry.problem];
  expect(entries().map(seen)).toEqual(readEntries(newQueue(), 'inbox').map(seen));
  expect(entries().filter((entry) => remembered.includes(entry))).toHaveLength(56);
});

test('the outlines that version 0.1.0 saved change nothing, whole or damaged', async () => {
  const { office } = longInbox();
  const listing = await office.run('ls');
  for (const saved of ['{}', '', '\0'.repeat(4096)]) {
    office.write('_shared/.run/outlines-inbox.json', saved);
    expect(await office.run('ls')).toBe(listing);
  }
});
