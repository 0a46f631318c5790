// What a run, or a program beside it, does to the task's file must not decide how the task ends.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { work } from '../../src/main/library.js';
import { frontmatterOf, TestOffice, until } from '../support/office.js';

test.each([
  ['moves it to done/', 'mv "$INTRAY_TASK_FILE" _shared/tasks/done/'],
  ['moves it to done/ under its id', 'mv "$INTRAY_TASK_FILE" "_shared/tasks/done/$INTRAY_TASK.md"'],
  ['takes out its checks', 'sed -i "/^verify/,/^[a-z]/d; /^budget/d" "$INTRAY_TASK_FILE"; sleep 0.5'],
  ['says in it that it succeeded', 'printf -- "---\\noutcome: succeeded\\n---\\nx" > "$INTRAY_TASK_FILE"'],
  ['deletes it', 'rm "$INTRAY_TASK_FILE"'],
])('a run that %s is verified all the same', async (_, script) => {
  const office = new TestOffice({ engineer: { script: `echo run >> runs; ${script}`, attempts: 1 } });
  office.drop('2027-01-01-101010__engineer__x.md', '---\nverify: "false"\nbudget: {runs: 5}\n---\nx');
  await office.add('engineer', 'next', '--after', '2027-01-01-101010');
  await office.drain();
  expect(fs.readdirSync(office.dir('done'))).toEqual(['2027-01-01-101010__engineer__x.md']);
  expect(frontmatterOf(office.text('done'))).toMatchObject({ outcome: 'failed', verify: 'false', budget: { runs: 5 } });
  expect(office.lines('runs')).toHaveLength(1);
});

test('a run still acts as itself once its copy has gone, and what it wrote there is in its log', async () => {
  const office = new TestOffice({
    asker: 'rm "$INTRAY_TASK_FILE"; intray ask Which?',
    writer: 'echo "My findings" >> "$INTRAY_TASK_FILE"',
  });
  await office.add('asker', 'x');
  const id = await office.add('writer', 'y');
  await office.drain();
  expect(frontmatterOf(office.text('waiting')).asked).toBe('Which?');
  expect(office.text('done')).not.toContain('My findings');
  expect(await office.run('logs', id)).toContain('My findings');
});

test("a library handler's file is a copy too", async () => {
  const office = new TestOffice({ engineer: { verify: 'false', attempts: 1 } });
  await office.add('engineer', 'x');
  const move = ({ file }) => fs.renameSync(file, path.join(office.dir('done'), path.basename(file)));
  await (await work('engineer', move, { office: office.root, drain: true })).done;
  expect(office.files('done').map((file) => frontmatterOf(office.text('done', file)).outcome)).toEqual(['failed']);
});

function holdOpen(office: TestOffice, name: string, text: string) {
  const fd = fs.openSync(path.join(office.dir('inbox'), name), 'w');
  onTestFinished(() => fs.closeSync(fd));
  fs.writeSync(fd, text);
  return fd;
}

test('a file that is never closed holds up neither its role nor its approval, and later text is saved', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const fd = holdOpen(office, '2027-01-01-101010__engineer__open.md', 'line 1\n');
  holdOpen(office, '2027-01-01-101011__engineer__held.md', '---\napproval: required\n---\nx');
  await office.up();
  await office.reaches('doing', 'open');
  await office.run('add', 'engineer', 'next', '--wait');
  expect(frontmatterOf(await office.reaches('done', 'open')).outcome).toBe('succeeded');
  await office.reaches('waiting', 'held');
  fs.writeSync(fd, 'line 2\n');
  await expect.poll(() => office.run('report', '--keep')).toContain('too late for the task to have it');
  expect(office.read('_shared/.state/late/2027-01-01-101010__engineer__open.md')).toBe('line 1\nline 2\n');
});

test('a task that is cancelled while its result waits for an open file ends as cancelled', async () => {
  const office = new TestOffice({ engineer: 'touch ran' });
  holdOpen(office, '2027-01-01-101010__engineer__open.md', 'x');
  await office.up();
  await until(() => fs.existsSync(office.path('ran')));
  expect(await office.json('cancel', 'open')).toMatchObject({ state: 'done', outcome: 'cancelled' });
});

test('with several slots, a run starts only once an earlier result is stored', async () => {
  const script = 'ls _shared/tasks/doing | sed "s/@.*//" | sort -u | wc -l >> taken';
  const office = new TestOffice({ engineer: { script, concurrency: 2 } });
  for (let n = 10; n < 50; n++) office.drop(`2027-01-01-1010${n}__engineer__x.md`, 'x');
  await office.drain();
  expect([office.lines('taken').length, Math.max(...office.lines('taken').map(Number))]).toEqual([40, 2]);
});

test('a copy that a run puts in done/ under its own name does not start the task that is after it', async () => {
  const forge = 'cp "$INTRAY_TASK_FILE" "_shared/tasks/done/$INTRAY_TASK"__engineer__x.md; touch forged; gate go';
  const office = new TestOffice({ engineer: forge, next: 'true', marker: 'true' });
  const id = await office.add('engineer', 'x');
  await office.add('next', 'y', '--after', id);
  await office.up();
  await until(() => fs.existsSync(office.path('forged')));
  // A daemon looks at what waits each time that done/ changes. A later wait that it ends shows that it has.
  await office.run('add', 'marker', 'z', '--not-before', '2s', '--wait');
  expect(office.files('waiting')).toEqual([expect.stringContaining('__next__')]);
});
