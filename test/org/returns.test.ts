// Old task files that git or a backup brings back.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { frontmatterOf, TestOffice, until } from '../support/office.js';
import { commitAll, git } from './office-in-git.js';

const COUNT = 'echo "$INTRAY_TASK" >> runs';
const PLAIN = '2027-01-02-103000__engineer__pay.md';

function officeInGit(roles = {}) {
  const office = new TestOffice({ engineer: COUNT, ...roles });
  office.write('.gitignore', 'runs\ngate-*\n');
  return office;
}

const runs = (office) => office.lines('runs').length;
const archived = (office) => `${office.dir('archive')}/${office.files('archive')[0]}`;

/** Gives the id under which the one held task can be decided. */
async function held(office) {
  const { attention } = await office.json('status');
  expect(attention).toMatchObject([{ kind: 'approval', text: expect.stringContaining('brought back') }]);
  return attention[0].task;
}

async function approvedAndCommitted(office) {
  const id = await office.add('engineer', 'Pay', '--approval');
  await office.run('approve', id);
  commitAll(office.root);
  return id;
}

test('git stash brings back an approved task: it is held, told once, and runs on one new approval', async () => {
  const office = officeInGit();
  const id = await approvedAndCommitted(office);
  await office.up();
  await office.reaches('done');
  await office.run('report');
  git(office.root, 'stash');
  await until(() => office.text('waiting')?.includes('held_because'));
  const again = await held(office);
  expect((await office.json('report')).notices).toMatchObject([{ text: expect.stringContaining(id) }]);
  expect([(await office.json('report')).notices, runs(office)]).toEqual([[], 1]);
  await office.run('approve', again);
  await office.reaches('done');
  expect(office.lines('runs')).toEqual([id, again]);
});

const UNDOINGS = {
  'stash -u': (root) => git(root, 'stash', '-u'),
  'checkout of the old files': (root) => {
    commitAll(root);
    git(root, 'checkout', 'HEAD~1', '--', '.');
  },
  'reset --hard, which takes the finished file away': (root) => {
    commitAll(root);
    git(root, 'reset', '--hard', 'HEAD~1');
  },
};

test.each(Object.keys(UNDOINGS))('%s runs nothing again, with or without an approval', async (how) => {
  const office = officeInGit();
  await office.add('engineer', 'Plain');
  await approvedAndCommitted(office);
  await office.drain();
  await office.run('report');
  UNDOINGS[how](office.root);
  await office.drain();
  expect([runs(office), office.files('waiting').length]).toEqual([2, 2]);
  for (const { task } of (await office.json('status')).attention) await office.run('approve', task);
  await office.drain();
  expect([runs(office), office.files('done').length]).toEqual([4, 2]);
});

test.each(['reject', 'cancel'])('%s drops what came back, and the original still counts as done', async (command) => {
  const office = officeInGit();
  const id = await approvedAndCommitted(office);
  await office.drain();
  git(office.root, 'stash');
  await office.drain();
  await office.run(command, await held(office));
  await office.add('engineer', 'Next', '--after', id);
  await office.drain();
  expect([runs(office), (await office.json('show', id)).outcome]).toEqual([2, 'succeeded']);
});

test('a task that an earlier version archived is known by its file alone', async () => {
  const office = officeInGit();
  await approvedAndCommitted(office);
  await office.drain();
  await office.run('report');
  fs.rmSync(office.path('_shared/.state/ended'), { recursive: true });
  git(office.root, 'stash');
  expect(await office.json('claim', 'engineer').catch(() => null)).toBeNull();
  await held(office);
});

test('a task that was reassigned after the commit is known under its old name', async () => {
  const office = officeInGit({ other: COUNT });
  const id = await office.add('engineer', 'x');
  commitAll(office.root);
  await office.run('reassign', id, 'other');
  await office.drain();
  await office.run('report');
  git(office.root, 'stash');
  await office.drain();
  await held(office);
  expect(runs(office)).toBe(1);
});

test('a file comes back in waiting/, and an approval given before it was looked at does not run it', async () => {
  const office = officeInGit();
  const id = await office.add('engineer', 'x', '--approval');
  commitAll(office.root);
  await office.run('approve', id);
  await office.drain();
  await office.run('report');
  git(office.root, 'stash');
  expect((await office.json('approve', id)).state).toBe('waiting');
  await office.drain();
  await held(office);
  expect(runs(office)).toBe(1);
});

test.each(['the same', 'another'])('a file comes back in doing/, and %s daemon finds it', async (which) => {
  const office = officeInGit({ engineer: `${COUNT}; gate go` });
  await office.run('approve', await office.add('engineer', 'x', '--approval'));
  const daemon = await office.up();
  await until(() => office.text('doing')?.includes('status: doing'));
  commitAll(office.root);
  office.open('go');
  await office.reaches('done');
  await office.run('report');
  if (which === 'another') {
    daemon.child.kill('SIGTERM');
    await daemon.ended;
  }
  git(office.root, 'stash');
  if (which === 'another') await office.drain();
  await office.reaches('waiting');
  await held(office);
  expect(runs(office)).toBe(1);
});

test.each(['running', 'asking', 'requeued'])('a file comes back while the task is %s', async (state) => {
  const script = state === 'asking' ? `${COUNT}; intray ask Which?` : `${COUNT}; gate go`;
  const office = officeInGit({ engineer: { script, concurrency: state === 'running' ? 2 : 1 } });
  const id = await approvedAndCommitted(office);
  const daemon = await office.up();
  await (state === 'asking' ? office.reaches('waiting') : until(() => runs(office)));
  git(office.root, 'stash');
  if (state === 'requeued') {
    daemon.child.kill('SIGTERM');
    await daemon.ended;
    office.open('go');
    await office.up();
  }
  await until(() => office.files('waiting').some((name) => !name.includes(id)));
  office.open('go');
  if (state === 'asking') expect(office.text('waiting', id)).toContain('an answer to: Which?');
  else expect(await office.reaches('done', id)).toContain('outcome: succeeded');
  expect(office.lines('runs')).toEqual(state === 'requeued' ? [id, id] : [id]);
});

test('a plain id: the same request is held, even with other line ends, and another request runs', async () => {
  const office = officeInGit();
  office.drop(PLAIN, 'Pay the rent\n');
  await office.drain();
  await office.run('report');
  office.drop(PLAIN, 'Pay the rent\r\n');
  await office.drain();
  await office.run('reject', await held(office));
  office.drop(PLAIN, 'Pay the\n');
  office.drop(PLAIN.replace('pay', 'pay-more'), 'Pay the rent\n');
  await office.drain();
  expect([runs(office), office.files('waiting')]).toEqual([3, []]);
});

test('a file that is dropped again under a name of its own is a new task, unless it has the id', async () => {
  const office = officeInGit();
  for (let round = 0; round < 2; round++) {
    office.drop('daily.md', '---\nassignee: engineer\n---\nDaily\n');
    office.drop('once.md', '---\nid: 2027-01-02-103000-abc\nassignee: engineer\n---\nOnce\n');
    await office.drain();
    await office.run('report');
  }
  expect([runs(office), office.files('waiting')]).toEqual([3, [expect.stringContaining('once')]]);
});

test('a parent and its subtask come back: neither runs, and dropping them wakes no manager', async () => {
  const pm = `${COUNT}; [ "$INTRAY_ROUND" != 1 ] || intray delegate engineer part`;
  const office = officeInGit({ pm: { script: pm, delegates_to: ['engineer'] } });
  await office.add('pm', 'whole');
  await office.drain('pm');
  commitAll(office.root);
  await office.drain();
  await office.run('report');
  git(office.root, 'stash');
  await office.drain();
  const { attention } = await office.json('status');
  expect(attention).toHaveLength(2);
  for (const { task } of attention) await office.run('reject', task);
  await office.drain();
  expect([runs(office), office.files('done').length, office.files('archive').length]).toEqual([3, 2, 2]);
});

test('mv from the archive and retry run the task itself again, and a copy is a new task', async () => {
  const office = officeInGit();
  const id = await office.add('engineer', 'x');
  const [name] = office.files('inbox');
  const ways = [
    () => {},
    () => fs.renameSync(archived(office), `${office.dir('inbox')}/${name}`),
    () => office.run('retry', id),
    () => fs.copyFileSync(archived(office), `${office.dir('inbox')}/${name}`),
  ];
  for (const way of ways) {
    await way();
    await office.drain();
    await office.run('report');
  }
  expect(office.lines('runs')).toEqual([id, id, id, expect.not.stringContaining(id)]);
  expect(office.files('archive')).toHaveLength(2);
});

test('a task that was moved back from the archive is run again after its daemon dies', async () => {
  const office = officeInGit();
  const id = await office.add('engineer', 'x');
  const [name] = office.files('inbox');
  await office.drain();
  await office.run('report');
  office.role('engineer', `${COUNT}; gate go`);
  fs.renameSync(archived(office), `${office.dir('inbox')}/${name}`);
  const daemon = await office.up();
  await until(() => office.text('doing')?.includes('status: doing'));
  daemon.child.kill('SIGKILL');
  await daemon.ended;
  office.open('go');
  await office.drain();
  expect(frontmatterOf(office.text('done'))).toMatchObject({ id, outcome: 'succeeded' });
});
