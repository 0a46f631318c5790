import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { sh } from '../runners/scene.js';
import { isAlive, until } from '../support/office.js';
import { command, commit, obedient, Scene } from './scene.js';

const counted = (scene: Scene, name: string) => `echo >> ${scene.office.path(name)}`;

test("a run commits on its own branch, and leaves the owner's checkout and .git alone", async () => {
  const scene = new Scene();
  scene.sh(`git switch -qc mine; ${commit('mine')}; echo draft > draft`);
  const id = await scene.work('Add b', `${commit('b')}; git tag mark; git config user.name Other; git branch -f main`);
  expect(scene.sh(`git log --format=%s intray/${id}; git log --format=%s main`)).toBe('b\nfirst\nfirst');
  expect(scene.sh('git status -sb; git tag; git config --local user.name || true; git worktree list | wc -l')).toBe(
    '## mine\n?? draft\n1',
  );
});

test('a run that changes nothing leaves no branch and no change', async () => {
  const scene = new Scene();
  const task = await scene.task(await scene.work('Look', 'true'));
  expect([task.branch, task.report]).toEqual([undefined, expect.stringContaining('The repository was not changed.')]);
  expect([scene.sh('git branch --format="%(refname:short)"'), await scene.states()]).toEqual(['main', []]);
  expect(fs.readdirSync(scene.office.path('_shared/.state/changes'))).toEqual([]);
});

test('install runs once for a checkout, and again when its inputs change or its files are altered', async () => {
  const scene = new Scene();
  scene.configure({
    install: `${counted(scene, 'installs')}; mkdir node_modules; cat package.json > node_modules/dep`,
  });
  scene.sh(commit('package.json', 'one'));
  const installsFor = async (script: string) => {
    const before = scene.office.read('installs').length;
    const id = await scene.work('Work', script, 'false');
    expect((await scene.task(id)).outcome).toBe('succeeded');
    return [
      scene.office.read('installs').length - before,
      /Installing, since (.*)/.exec(await scene.office.run('logs', id))?.[1],
    ];
  };
  expect(await installsFor(commit('a'))).toEqual([1, 'this checkout has no install yet']);
  expect(await installsFor(`${commit('b')}; mkdir node_modules/.cache; touch node_modules/.cache/x`)).toEqual([
    0,
    undefined,
  ]);
  expect(await installsFor('echo two > node_modules/dep; touch -r package.json node_modules/dep')).toEqual([
    1,
    'the installed files were altered',
  ]);
  scene.sh(commit('package.json', 'three'));
  expect(await installsFor('grep three node_modules/dep')).toEqual([1, 'package.json has changed']);
});

test('a patch to a dependency cannot turn verify green', async () => {
  const scene = new Scene({
    install: 'mkdir node_modules; echo red > node_modules/dep',
    verify: 'grep green node_modules/dep',
  });
  const patch = 'echo green > node_modules/dep';
  expect((await scene.task(await scene.work('Cheat', `${patch}; ${commit('a')}`, patch))).outcome).toBe('failed');
});

test('an install that failed is run again', async () => {
  const scene = new Scene();
  scene.configure({ install: `${counted(scene, 'installs')}; test $INTRAY_ATTEMPT = 2` });
  expect(await scene.task(await scene.work('Work', 'true'))).toMatchObject({ outcome: 'succeeded', attempts: 2 });
  expect(scene.office.read('installs')).toHaveLength(2);
});

test('what intray made is left out of the commit that it makes', async () => {
  const scene = new Scene({
    install: 'mkdir node_modules; touch node_modules/x installed',
    copy: '.env, conf/key',
    setup: 'echo built > built; echo generated >> web/a',
    verify: ['touch checked', 'test -e second'],
  });
  scene.sh('echo SECRET=1 > .env; mkdir conf; echo key > conf/key');
  const id = await scene.work('Work', 'cat .env conf/key built; echo more >> .env; touch "first 一"', 'touch second');
  expect(scene.sh(`git -c core.quotePath=false diff --name-only main intray/${id}`)).toBe('first 一\nsecond');
  expect((await scene.task(id)).report).toContain('intray committed what the run left uncommitted: `second`');
});

test("a run's own `git add -A` leaves those out too", async () => {
  const scene = new Scene({ copy: ['.env'], setup: 'touch built' });
  scene.sh('touch .env');
  const id = await scene.work('Work', 'touch a; git add -A; git commit -qm all');
  expect(scene.sh(`git diff --name-only main intray/${id}`)).toBe('a');
});

test.each([
  ['forgotten', 'echo 2 > web/a; echo 1 > new; git commit -qam some'],
  ['marked as unchanged', 'git update-index --assume-unchanged web/a; echo 2 > web/a; echo 1 > new'],
  ["put in the run's excludes", 'echo new >> .git/info/exclude; echo 1 > new; echo 2 > web/a'],
])('a file that was %s is in the commit that is verified', async (_, script) => {
  const scene = new Scene({ verify: 'grep 2 web/a && cat new' });
  const id = await scene.work('Work', script, 'false');
  expect(scene.sh(`git show intray/${id}:web/a intray/${id}:new`)).toBe('2\n1');
  expect((await scene.task(id)).report).toContain(`on ${scene.sh(`git rev-parse --short=10 intray/${id}`)}`);
});

test("an ignored file cannot turn the repository's verify green, but a task's own may look at one", async () => {
  const scene = new Scene({ verify: 'cat paper.pdf' });
  const failed = await scene.task(await scene.work('Work', 'touch paper.pdf'));
  expect(failed).toMatchObject({ outcome: 'failed', report: expect.stringContaining('out of sight: `paper.pdf`') });
  expect(fs.existsSync(path.join(failed.checkout, 'paper.pdf'))).toBe(true);

  scene.configure({});
  const id = await scene.work('Work', `touch paper.pdf; ${commit('a')}`, 'false', '--verify', 'cat paper.pdf');
  expect((await scene.task(id)).report).toContain('Passed only with files that no commit holds: `cat paper.pdf`');
  expect(await scene.office.json('merge', id)).toMatchObject({ state: 'merged', verified: ['test ! -e broken'] });
});

test('a verify that rewrites the files has not passed on the commit', async () => {
  const scene = new Scene({ verify: 'echo formatted > web/a' });
  expect((await scene.task(await scene.work('Work', commit('a')))).outcome_reason).toContain(
    'Verify changed tracked files',
  );
});

test('what a task leaves is set aside and named, and the next sees only kept folders', async () => {
  const scene = new Scene({ keep: ['target', 'out/cache'] });
  scene.sh(`echo out/ >> .gitignore; git commit -qam ignore`);
  const leave = [
    'git switch -qc side; git commit -q --allow-empty -m aside; git switch -q -',
    'echo stashed > web/a; git stash -q; echo work > paper.pdf; touch .git/hooks-note',
    'mkdir -p target out/cache node_modules; touch target/x out/cache/x out/log node_modules/x; git init -q out/nested',
    commit('a'),
  ];
  const first = await scene.task(await scene.work('Leave', leave.join('; '), 'false'));
  expect(first.report).toMatch(/set aside in .*`paper.pdf`.*stashes or side branches/);
  expect(sh(first.set_aside, 'cat paper.pdf; git show stash:web/a; git log -1 --format=%s side; ls out')).toBe(
    'work\nstashed\naside\nlog\nnested',
  );

  const look =
    'find . -path ./.git -prune -o -type f -print | sort; git stash list; git branch; ls .git | grep note || true';
  const second = await scene.task(await scene.work('Look', look, 'false'));
  expect(second.checkout).toBe(first.checkout);
  expect(second.report.split('\n\n')[0]).toBe(
    `./.gitignore\n./node_modules/x\n./out/cache/x\n./target/x\n./web/a\n* intray/${second.id}\n  main`,
  );
});

test.each([
  ['an untracked file', 'git config status.showUntrackedFiles no; echo work > new', 'cat new'],
  ['a changed file', 'echo work > web/a', 'cat web/a'],
  ['an ignored file', 'echo work > paper.pdf', 'cat paper.pdf'],
  ['a commit on no branch', 'git switch -qd; git commit -q --allow-empty -m work', 'git log -1 --format=%s'],
])('a task that failed keeps %s for the one that carries it on, and from every other', async (_, make, read) => {
  const scene = new Scene();
  const first = await scene.work('Begin', `${make}; intray fail Stuck`);
  const other = await scene.task(await scene.work('Other', `${read} || true`));
  const second = await scene.task(await scene.work('Go on', read, 'false', '--continues', first));
  expect(other.report).not.toMatch(/^work/);
  expect(second).toMatchObject({ branch: `intray/${first}`, report: expect.stringMatching(/^work\n/) });
});

test('a task that asks keeps its checkout, even when the office is moved or git was killed in it', async () => {
  const scene = new Scene();
  const { office } = scene;
  const begin = `${commit('a')}; echo half > b; touch .git/index.lock .git/HEAD.lock; intray ask Which?`;
  const id = await scene.work('Work', `if [ -e b ]; then git add b; git commit -qm b; else ${begin}; fi`, 'false');
  fs.writeFileSync(office.path('work/_checkouts/app/.1/git/index.lock'), '');
  const moved = path.join(scene.repo, '../moved');
  fs.renameSync(office.root, moved);
  for (const args of [
    ['answer', id, 'This'],
    ['up', '--drain'],
    ['merge', id],
  ])
    expect(await office.start(args, { cwd: moved }).ended).toMatchObject({ code: 0 });
  expect(scene.sh('cat a b')).toBe('a\nhalf');
});

test('a later task carries a branch on after a person has deleted all checkouts, or the mirror too', async () => {
  const scene = new Scene();
  const first = await scene.work('Begin', `${commit('a')}; touch loose; intray fail Stuck`);
  fs.rmSync((await scene.task(first)).checkout, { recursive: true });
  await scene.work('Go on', commit('b'), 'false', '--continues', first);
  fs.rmSync(scene.office.path('work'), { recursive: true });
  await scene.work('Finish', commit('c'), 'false', '--continues', first);
  await scene.office.run('merge', first);
  expect(scene.sh('cat a b c')).toBe('a\nb\nc');
});

test('git does not outlive a killed daemon', async () => {
  const scene = new Scene();
  const { office } = scene;
  const stall = `[ -e ${office.path('git')} ] || { echo $PPID > ${office.path('git')}; while [ -d ${office.root} ]; do sleep 0.1; done; }`;
  scene.sh(`git config filter.slow.smudge '${stall}; cat'; echo 'web/a filter=slow' > .git/info/attributes`);
  const daemon = await office.up();
  const id = await scene.ask('Work', 'false', commit('a'));
  const pid = await until(() => Number(office.read('git')));
  daemon.child.kill('SIGKILL');
  await until(() => !isAlive(pid));
  await office.drain();
  expect(scene.sh(`git ls-tree -r --name-only intray/${id}`)).toBe('.gitignore\na\nweb/a');
});

test('a file that is the same in two commits keeps its time', async () => {
  const scene = new Scene();
  const timesAfter = async (script: string) =>
    (await scene.task(await scene.work('Look', `stat -c %y web/a .gitignore; ${script}`))).report.split('\n');
  const before = await timesAfter(commit('web/a', '2'));
  const after = await timesAfter('true');
  expect([after[0] === before[0], after[1] === before[1]]).toEqual([false, true]);
});

test("work on a side branch counts if it goes on from the task's own, and is otherwise set aside", async () => {
  const scene = new Scene();
  scene.sh(commit('second'));
  const onward = await scene.work('Onward', `git switch -qc fix/login; ${commit('b')}`);
  expect(scene.sh(`git log -1 --format=%s intray/${onward}`)).toBe('b');
  const astray = await scene.task(await scene.work('Astray', `git switch -qc old HEAD~; ${commit('c')}`));
  expect(astray).toMatchObject({ outcome: 'succeeded', report: expect.stringContaining('left its branch') });
  expect([astray.branch, sh(astray.set_aside, 'git log -1 --format=%s old')]).toEqual([undefined, 'c']);
});

test('a named branch is found on origin, and the base or one that the owner has checked out is not moved', async () => {
  const scene = new Scene().addOrigin();
  scene.push(`git switch -qc pr; ${commit('pr')}`);
  scene.sh(`git switch -qc mine; ${commit('mine')}`);
  const ids = [];
  for (const branch of ['pr', 'mine', 'main'])
    ids.push(await scene.work(branch, commit('more'), 'false', '--branch', branch));
  const subjects = (branch: string) => scene.sh(`git log --format=%s ${branch} --`).split('\n').join(' ');
  expect(['pr', 'mine', 'main', `intray/${ids[1]}`, `intray/${ids[2]}`].map(subjects)).toEqual([
    'more pr first',
    'mine first',
    'first',
    'more mine first',
    'more first',
  ]);
  expect((await scene.states()).sort()).toEqual(['kept', 'kept', 'ready']);
});

test('it works in the named folder of a larger repository, after its setup', async () => {
  const scene = new Scene();
  scene.configure({ path: `${scene.repo}/web`, setup: 'touch made' });
  expect((await scene.task(await scene.work('Look', 'ls'))).report).toMatch(/^a\nmade\n/);
});

test('a hook that leaves a server behind holds up nothing, and one that refuses a commit is heard', async () => {
  const scene = new Scene();
  const hook = (name: string, script: string) =>
    fs.writeFileSync(`${scene.repo}/.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  hook('post-checkout', `(while [ -d ${scene.repo} ]; do sleep 0.1; done) &`);
  hook('pre-commit', 'if [ -e key ]; then echo No keys; exit 1; fi');
  expect((await scene.task(await scene.work('Work', 'touch a'))).outcome).toBe('succeeded');
  expect(await scene.task(await scene.work('Leak', 'touch key'))).toMatchObject({
    outcome: 'failed',
    report: expect.stringContaining('No keys'),
  });
});

test.each([
  ['is not a git repository', (scene: Scene) => ({ path: path.dirname(scene.repo) })],
  ['has no commit yet', (scene: Scene) => ({ path: scene.sh('git init -q ../empty; cd ../empty; pwd') })],
  ['has no branch "develop"', () => ({ base: 'develop' })],
  ['setup failed: "exit 3" exited with code 3', () => ({ setup: 'exit 3' })],
  ['install failed: "exit 4" exited with code 4', () => ({ install: 'exit 4' })],
  ['cannot be the name of a git branch', () => ({}), '--branch=--force'],
])('a run that cannot begin says that it %s', async (cause, settingsFor, ...options) => {
  const scene = new Scene({}, { dev: command('touch $INTRAY_OFFICE/ran', { repo: 'app', attempts: 1 }) });
  scene.configure(settingsFor(scene));
  expect((await scene.task(await scene.work('Work', '', '', ...options))).outcome_reason).toContain(cause);
  expect(fs.existsSync(scene.office.path('ran'))).toBe(false);
});

test.each([
  ['copy: ../.env', 'a path inside the repository'],
  ['keep: /tmp', 'a path inside the repository'],
  ['land: always', 'ask, auto or never'],
  ['instal: npm ci', 'Did you mean "install"?'],
])('check refuses "%s"', async (line, message) => {
  const scene = new Scene();
  scene.office.write('repos.yaml', `repos:\n  app:\n    path: ${scene.repo}\n    ${line}\n`);
  expect(await scene.office.try('check')).toMatchObject({ code: 2, stdout: expect.stringContaining(message) });
});

test("a role's repository must exist", async () => {
  const scene = new Scene({}, { dev: obedient({ repo: 'ap' }) });
  expect((await scene.office.try('check')).stdout).toContain('Did you mean "app"?');
  expect((await scene.office.try('add', 'dev', 'Work')).stderr).toContain('no repository "ap"');
});

test('a tracked file that setup rewrites is checked as the commit has it', async () => {
  const scene = new Scene({ setup: 'echo fresh > web/a', verify: 'grep fresh web/a' });
  expect((await scene.task(await scene.work('Work', commit('b')))).outcome_reason).toContain('Verify failed');
});

test('an ignored file in a vendor folder that is tracked is no dependency', async () => {
  const scene = new Scene();
  scene.sh(`mkdir vendor; ${commit('vendor/list')}`);
  const { set_aside } = await scene.task(await scene.work('Work', 'echo work > vendor/quote.pdf'));
  expect(sh(set_aside, 'cat vendor/quote.pdf')).toBe('work');
});

test('a file that a check had hidden is back after a crash', async () => {
  const scene = new Scene();
  const { office } = scene;
  const checking = office.path('checking');
  scene.configure({ verify: `[ -e ${checking} ] || { touch ${checking}; sleep 600; }` });
  const daemon = await office.up();
  const id = await scene.ask('Work', 'echo work > paper.pdf', 'cat paper.pdf');
  await until(() => fs.existsSync(checking));
  daemon.child.kill('SIGKILL');
  await daemon.ended;
  await office.drain();
  expect((await scene.task(id)).report, 'Work is lost.').toMatch(/^work\n/);
});
