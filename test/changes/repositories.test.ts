import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { env, makeRepo, sh } from '../runners/scene.js';
import { frontmatterOf, isAlive, type RoleSpec, TestOffice, temporaryDirectory, until } from '../support/office.js';

const fix = 'touch fixed; git add .; git commit -qm fix';
const command = (script: string, more: object = {}) => ({
  runner: 'command',
  command: script,
  backoff: '20ms',
  ...more,
});

function setUp(roles: Record<string, RoleSpec>) {
  const office = new TestOffice(roles);
  const { PATH: _, ...identity } = env;
  office.env = identity;
  const repo = makeRepo(temporaryDirectory());
  office.write('repos.yaml', `repos:\n  app: {path: ${repo}, verify: cat fixed}\n`);
  const keysOf = (id: string) => frontmatterOf(office.text('done', id) ?? '');
  return { office, repo, keysOf };
}

test("a task's repo picks its checkout and its checks", async () => {
  const { office, repo, keysOf } = setUp({ good: command(fix), idle: command('echo All done', { attempts: 2 }) });
  const [good, idle] = [
    await office.add('good', 'Fix', '--repo', 'app'),
    await office.add('idle', 'Fix', '--repo', 'app'),
  ];
  const elsewhere = await office.add('idle', 'No repository');
  await office.drain();
  expect(keysOf(good)).toMatchObject({ outcome: 'succeeded', branch: `intray/${good}` });
  expect(keysOf(idle)).toMatchObject({ outcome: 'failed', attempts: 2 });
  expect(office.text('done', idle)).toContain('fixed: No such file');
  expect(keysOf(elsewhere).outcome).toBe('succeeded');
  expect(sh(repo, 'git status -s; git worktree list | wc -l')).toBe('1');
});

test("a manager is verified on its subtasks' work, and not while it only delegates", async () => {
  const manager = (to: string) =>
    command(`if [ $INTRAY_ROUND = 1 ]; then intray delegate ${to} Fix; fi`, { delegates_to: [to], attempts: 1 });
  const roles = {
    top: manager('pm'),
    pm: manager('dev'),
    dev: command(fix),
    boaster: manager('bad'),
    bad: command('false'),
  };
  const { office, keysOf } = setUp(roles);
  const [top, boaster] = [
    await office.add('top', 'Ship', '--repo', 'app'),
    await office.add('boaster', 'Ship', '--repo', 'app'),
  ];
  await office.drain();
  expect(keysOf(top).outcome).toBe('succeeded');
  const { report } = await office.json('wait', top);
  expect(report).toContain(`Branch: \`intray/${top}\``);
  expect(report).not.toContain('not changed');
  expect(keysOf(boaster)).toMatchObject({
    outcome: 'failed',
    outcome_reason: expect.stringContaining('Verify failed'),
  });
});

test('two tasks on one branch take turns', async () => {
  const look =
    'cat fixed && echo $INTRAY_TASK >> "$INTRAY_OFFICE/in"; until [ -e "$INTRAY_OFFICE/gate-go" ]; do sleep 0.02; done';
  const { office } = setUp({ dev: command(fix), reviewer: command(look, { concurrency: 2 }) });
  const work = await office.add('dev', 'Fix', '--repo', 'app');
  const reviews = [
    await office.add('reviewer', 'A', '--continues', work),
    await office.add('reviewer', 'B', '--continues', work),
  ];
  await office.up();
  const [first] = await until(() => office.lines('in').length > 0 && office.lines('in'));
  const second = reviews.find((id) => id !== first) as string;
  await until(async () => (await office.try('logs', second)).stdout.includes('Waiting for another run'));
  expect(office.lines('in')).toEqual([first]);
  office.open('go');
  expect(frontmatterOf(await office.reaches('done', second)).outcome).toBe('succeeded');
});

test('several runs share a repository at once', async () => {
  const { office, repo } = setUp({ dev: command(fix, { concurrency: 4, attempts: 1 }) });
  const branches = ['a', 'b', 'c', '日本'];
  for (const name of branches) office.drop(`${name}.md`, `---\nassignee: dev\nrepo: app\nbranch: ${name}\n---\nFix\n`);
  await office.drain();
  for (const name of branches) expect(sh(repo, `git log --format=%s ${name}`)).toBe('fix\nfirst');
});

test.each([
  ['one name', 'app'],
  ['two names', 'web'],
])('two daemons open checkouts at once in a repository that has %s', async (_, second) => {
  const once = command('true', { attempts: 1 });
  const { office, repo } = setUp({ one: once, two: once });
  office.write('repos.yaml', `repos:\n  app: {path: ${repo}}\n  web: {path: ${repo}/web}\n`);
  // A checkout that takes a while, as a large repository's does.
  const wait = `while [ -d ${office.root} -a ! -e ${office.path('gate-go')} ]; do sleep 0.02; done`;
  sh(repo, `git config filter.slow.smudge 'echo x >> ${office.path('checkouts')}; ${wait}; cat'`);
  sh(repo, 'mkdir -p .git/info; echo "web/a filter=slow" > .git/info/attributes');
  await Promise.all([office.up('one'), office.up('two')]);
  const ids = [await office.add('one', 'A', '--repo', 'app')];
  await until(() => office.lines('checkouts').length === 1);
  ids.push(await office.add('two', 'B', '--repo', second));
  await until(() => office.lines('checkouts').length === 2);
  office.open('go');
  for (const id of ids) expect(await office.reaches('done', id)).toContain('outcome: succeeded');
  expect(fs.readdirSync(office.path('work/_mirrors'))).toEqual(['app.git']);
});

test('a hook that hangs holds up no other run, and a stop ends it', async () => {
  const { office, repo } = setUp({ one: command(fix), two: command('true') });
  const hang = `echo $$ > ${office.path('hanging')}; while [ -d ${office.root} ]; do sleep 0.1; done`;
  const hook = `#!/bin/sh\nif [ $INTRAY_ROLE = two ]; then ${hang}; fi\n`;
  fs.writeFileSync(path.join(repo, '.git/hooks/post-checkout'), hook, { mode: 0o755 });
  const daemon = await office.up();
  await office.add('two', 'Hanging', '--repo', 'app');
  const pid = await until(() => Number(office.read('hanging')));
  expect(await office.reaches('done', await office.add('one', 'Fix', '--repo', 'app'))).toContain('outcome: succeeded');
  daemon.child.kill('SIGTERM');
  await daemon.ended;
  expect(office.files('inbox')).toHaveLength(1);
  expect(isAlive(pid)).toBe(false);
});

test('with depends_on, the listed repositories beside a checkout are beside its private ones too', async () => {
  const { office, repo } = setUp({ dev: command('cat ../library/data && ls ..') });
  sh(repo, 'mkdir ../library ../unlisted; echo 平均 > ../library/data');
  const listed = ['library', 'notes'].map((name) => `  ${name}: {path: ${repo}/../${name}}\n`);
  office.write('repos.yaml', `repos:\n  app: {path: ${repo}, depends_on: [library]}\n${listed.join('')}`);
  const id = await office.add('dev', 'Read', '--repo', 'app');
  await office.drain();
  expect(office.text('done', id)).toContain('平均\napp\nlibrary\n');
  expect(office.text('done', id)).not.toContain('unlisted');
});

test("without depends_on, what a run writes beside its checkout stays out of a person's checkouts", async () => {
  const { office, repo } = setUp({ dev: command('mkdir -p ../library && echo stub > ../library/data') });
  sh(repo, 'mkdir ../library; echo mine > ../library/data');
  office.write('repos.yaml', `repos:\n  app: {path: ${repo}}\n  library: {path: ${repo}/../library}\n`);
  await office.add('dev', 'Stub', '--repo', 'app');
  await office.drain();
  expect(sh(office.root, 'cat work/_set-aside/*/_beside/library/data')).toBe('stub');
  expect(sh(repo, 'cat ../library/data')).toBe('mine');
});

test('runs that queue at a slow origin share a fetch, and a later run makes its own', async () => {
  const { office, repo, keysOf } = setUp({ dev: command('true', { concurrency: 5 }) });
  sh(repo, 'git clone -q . ../clone');
  const slowly = `echo >>${office.path('fetches')}; until [ -e ${office.path('go')} ]; do sleep 0.02; done; git-upload-pack`;
  sh(repo, `git -C ../clone config remote.origin.uploadpack '${slowly}'`);
  office.write('repos.yaml', `repos:\n  app: {path: ${repo}/../clone}\n`);
  const ids = [];
  for (let count = 0; count < 5; count++) ids.push(await office.add('dev', 'Look', '--repo', 'app'));
  const daemon = office.start(['up', '--drain']);
  await until(async () => {
    const logs = await Promise.all(ids.map((id) => office.try('logs', id)));
    return logs.filter(({ stdout }) => stdout.includes('Waiting for another run')).length === 4;
  });
  office.write('go', '');
  await daemon.ended;
  expect(ids.map((id) => keysOf(id).outcome)).toEqual(Array(5).fill('succeeded'));
  const fetches = office.read('fetches').length;
  expect(fetches).toBeLessThanOrEqual(2);
  await office.add('dev', 'Later', '--repo', 'app');
  await office.drain();
  expect(office.read('fetches')).toHaveLength(fetches + 1);
});

test('done is refused until verify passes, in the checkout that the caller is in', async () => {
  const { office, repo } = setUp({ dev: {} });
  const id = await office.add('dev', 'Fix', '--repo', 'app');
  await office.run('claim', 'dev');
  expect(await office.try('done', id, 'Trust me')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No such file'),
  });
  expect(office.files('doing')).toHaveLength(1);
  sh(repo, 'git worktree add -q ../mine; touch ../mine/fixed');
  await office.start(['done', id, 'Fixed', '--office', office.root], { cwd: path.join(repo, '../mine/web') }).ended;
  expect(office.text('done')).toContain('Fixed\n\nVerified: `cat fixed`');
});

test("a repository's hooks do not get the office's tokens", async () => {
  const { office, repo } = setUp({ dev: command(fix) });
  fs.writeFileSync(path.join(repo, '.git/hooks/post-checkout'), `#!/bin/sh\nenv > ${repo}/seen\n`, { mode: 0o755 });
  Object.assign(office.env, { INTRAY_BOARD_TOKEN: 'private', OTHER: 'plain' });
  await office.add('dev', 'Fix', '--repo', 'app');
  await office.drain();
  expect(sh(repo, 'grep -e ^OTHER= -e ^INTRAY_BOARD_TOKEN= seen')).toBe('OTHER=plain');
});

test('a verify that stands outside any repository is refused, not ignored', async () => {
  const { office, repo } = setUp({ dev: {} });
  office.write('repos.yaml', `repos:\n  app:\n    path: ${repo}\nverify: make test\n`);
  expect((await office.try('check')).stdout).toContain('"verify" belongs to one repository');
});

test('a key of repos.yaml with no value counts as absent', async () => {
  const { office, repo } = setUp({ dev: {} });
  office.write('repos.yaml', `repos:\n  app:\n    path: ${repo}\n    setup:\n    verify:\n    base:\n`);
  expect((await office.json('check')).findings).toEqual([]);
});
