import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sh } from '../runners/scene.js';
import { until } from '../support/office.js';
import { commit, Scene } from './scene.js';

/** A verify that waits at a gate, but only before landing. */
const gated = (scene: Scene) =>
  `case $PWD in */landing/*) echo >> ${scene.office.path('checks')}; until [ -e ${scene.office.path('gate-go')} ]; do sleep 0.02; done;; esac`;

test('a finished request needs the owner until it is merged, also from the archive', async () => {
  const scene = new Scene();
  const { office } = scene;
  const id = await scene.work('挨拶を足す', commit('hello', 'こんにちは'));
  const tip = scene.sh(`git rev-parse intray/${id}`);
  expect((await scene.task(id)).report).toMatch(
    new RegExp(`on ${tip.slice(0, 10)}[^]*intray/${id}[^]*hello \\| 1 \\+`),
  );
  await office.run('report');
  expect(await office.run('status')).toContain(`intray merge ${id}`);
  expect(await office.json('changes')).toMatchObject([
    { id, state: 'ready', commit: tip, size: { files: 1, insertions: 1 } },
  ]);
  expect(await office.run('diff', id.slice(-6))).toContain('+こんにちは');
  expect(await office.run('diff', '挨拶', '--stat')).toContain('1 file changed');

  expect(await office.run('merge', id)).toContain('Merged');
  expect(scene.sh('cat hello; git status -s; git rev-parse main^2')).toBe(`こんにちは\n${tip}`);
  expect([await scene.needs(), await scene.states()]).toEqual([[], []]);
  expect(await office.run('merge', id)).toContain('Merged');
  expect(scene.sh('git rev-list --count --first-parent main')).toBe('2');
  expect(await office.run('diff', id)).toContain('+こんにちは');
});

test("it lands on origin, on top of a hotfix, and publishes none of the owner's unpushed commits", async () => {
  const scene = new Scene({ merge: 'squash' }).addOrigin();
  scene.sh(commit('private'));
  const id = await scene.work('Add a', commit('a'));
  expect((await scene.task(id)).report).toContain('Your own has 1 commit that it lacks');
  scene.push(commit('hotfix'));
  expect(await scene.office.run('merge', id)).toContain('git pull');
  expect(sh(scene.origin, 'git log --format=%s main')).toBe('Add a\nhotfix\nfirst');
  expect(scene.sh('git log --format=%s main')).toBe('private\nfirst');
});

test('a base that moves during the check is joined and checked again', async () => {
  const scene = new Scene().addOrigin();
  scene.configure({ verify: gated(scene) });
  const merging = scene.office.start(['merge', await scene.work('Add a', commit('a'))]);
  await until(() => scene.office.read('checks'));
  scene.push(commit('hotfix'));
  scene.office.open('go');
  expect((await merging.ended).code).toBe(0);
  expect(scene.office.read('checks')).toHaveLength(2);
  expect(sh(scene.origin, 'git log --first-parent --format=%s main')).toMatch(/^Merge .*Add a\nhotfix\nfirst$/);
});

test.each([
  ['a conflict', commit('a', 'theirs'), 'conflicts with main in `a`', 'grep -q "<<<" a; echo both > a'],
  ['a red check', commit('b'), 'does not pass', 'git rm -q b'],
])('%s goes back to the request, and the new work needs a new decision', async (_, hotfix, cause, mend) => {
  const scene = new Scene({ verify: 'test ! -e a -o ! -e b' });
  const { office } = scene;
  const id = await scene.work('Add a', commit('a'), mend);
  await office.run('report');
  scene.sh(hotfix);
  const before = scene.sh('git rev-parse main');
  expect(await office.try('merge', id)).toMatchObject({ code: 1, stdout: expect.stringContaining(cause) });
  expect(office.text('inbox', id)).toContain(cause);
  await office.drain();
  expect([scene.sh('git rev-parse main'), await scene.states()]).toEqual([before, ['ready']]);
  await office.run('merge', id);
  expect(scene.sh('cat a; test ! -e b')).toMatch(/^(both|a)$/);
});

test.each([
  ['an uncommitted file', 'echo mine > a', 'a'],
  ['an ignored file', 'echo mine > x.pdf', 'x.pdf'],
])('it never lands over %s, and goes on once that is out of the way', async (_, make, file) => {
  const scene = new Scene();
  scene.configure({ verify: `echo >> ${scene.office.path('checks')}` });
  const id = await scene.work('Add', 'echo 1 | tee a x.pdf; git add -f a x.pdf');
  scene.sh(`git config merge.autostash true; ${make}`);
  expect(await scene.office.try('merge', id)).toMatchObject({ code: 1, stdout: expect.stringContaining(file) });
  expect([scene.sh(`cat ${file}`), await scene.needs()]).toEqual(['mine', ['change.blocked']]);
  scene.sh(`rm ${file}`);
  await scene.office.run('merge', id);
  expect([scene.sh(`cat ${file}`), scene.office.read('checks').length]).toEqual(['1', 2]);
});

test("neither the base nor a request's branch is moved during the owner's rebase", async () => {
  const scene = new Scene();
  const id = await scene.work('Add a', commit('a'));
  const rebase = 'GIT_SEQUENCE_EDITOR="echo break >" git rebase -q -i HEAD';
  scene.sh(rebase);
  expect((await scene.office.try('merge', id)).code).toBe(1);
  expect(scene.sh('git log --format=%s main')).toBe('first');
  scene.sh(`git rebase --abort; git switch -q intray/${id}; ${rebase}`);
  await scene.work('More', commit('b'), 'true', '--continues', id);
  expect(scene.sh(`git log -1 --format=%s intray/${id}`)).toBe('a');
  scene.sh('git rebase --abort; git switch -q main');
  expect(await scene.states()).toEqual(['ready']);
  expect(scene.sh(`git log -1 --format=%s intray/${id}`)).toBe('b');
});

test("no hook of the owner's runs when it lands", async () => {
  const scene = new Scene().addOrigin();
  const id = await scene.work('Add a', commit('a'));
  for (const hook of ['pre-push', 'post-merge', 'reference-transaction'])
    fs.writeFileSync(`${scene.repo}/.git/hooks/${hook}`, `#!/bin/sh\necho >> ${scene.office.path('ran')}\n`, {
      mode: 0o755,
    });
  await scene.office.run('merge', id);
  expect(scene.office.read('ran')).toBe('');
});

test.each([
  [['cancel'], ['ready']],
  [['amend', 'Also this'], ['ready']],
  [['discard'], []],
])('until the swap, %s voids the decision', async ([verb, ...rest], states) => {
  const scene = new Scene();
  const { office } = scene;
  scene.configure({ verify: gated(scene) });
  const id = await scene.work('Add a', commit('a'));
  const daemon = office.start(['up']);
  await until(() => daemon.output().includes('Up in'));
  expect(await office.run('merge', id)).toContain('will be merged');
  await until(() => office.read('checks'));
  await office.run(verb, id, ...rest);
  office.open('go');
  daemon.child.kill('SIGTERM');
  await daemon.ended;
  await office.drain();
  expect([scene.sh('git log --format=%s main'), await scene.states()]).toEqual(['first', states]);
});

test('a decision covers only the commit that was shown', async () => {
  const scene = new Scene();
  const id = await scene.work('Add a', commit('a'));
  const [{ commit: shown }] = await scene.office.json('changes');
  await scene.work('More', commit('b'), 'true', '--continues', id);
  for (const verb of ['merge', 'discard'])
    expect(await scene.office.try(verb, id, '--commit', shown)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has moved'),
    });
  expect(await scene.states()).toEqual(['ready']);
});

test('a decision outlasts its command, and --drain carries it out', async () => {
  const scene = new Scene();
  scene.configure({ verify: gated(scene) });
  const merging = scene.office.start(['merge', await scene.work('Add a', commit('a'))]);
  await until(() => scene.office.read('checks'));
  merging.child.kill('SIGKILL');
  await merging.ended;
  expect(await scene.needs()).toEqual(['change.blocked']);
  scene.office.open('go');
  await scene.office.drain();
  expect(scene.sh('cat a')).toBe('a');
});

test('land: auto merges one at a time what is ready, and nothing else', async () => {
  const scene = new Scene({ land: 'auto' });
  for (const name of ['a', 'b', 'c']) await scene.ask(name, commit(name));
  await scene.ask('Fails', `${commit('d')}; intray fail No`);
  await scene.ask('Named', commit('e'), 'true', '--branch', 'mine');
  await scene.office.drain();
  expect(scene.sh('ls')).toBe('a\nb\nc\nweb');
  expect((await scene.states()).sort()).toEqual(['failed', 'kept']);
  expect(await scene.needs()).toEqual(['failed']);
});

test('land: auto leaves to the owner what keeps coming back', async () => {
  const scene = new Scene({ land: 'auto', verify: 'case $PWD in */landing/*) false;; esac' });
  const id = await scene.work('Add a', commit('a'));
  expect((await scene.task(id)).text.match(/^## Amendment/gm)).toHaveLength(3);
  expect([scene.sh('ls'), await scene.needs()]).toEqual(['web', ['change.ready']]);
});

test('land: auto is refused without verify, and land: never needs nobody', async () => {
  const scene = new Scene({ land: 'auto', verify: [] });
  expect(await scene.office.try('check')).toMatchObject({ code: 2, stdout: expect.stringContaining('no "verify"') });
  scene.configure({ land: 'never' });
  await scene.work('Add a', commit('a'));
  expect([await scene.states(), await scene.needs()]).toEqual([['kept'], []]);
});

test('a check that cannot run blocks, and goes to no model', async () => {
  const scene = new Scene();
  const id = await scene.work('Add a', commit('a'));
  scene.configure({ verify: 'no-such-tool' });
  expect(await scene.office.try('merge', id)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('could not run'),
  });
  expect([scene.sh('ls'), scene.office.files('inbox'), await scene.needs()]).toEqual(['web', [], ['change.blocked']]);
});

test.each([
  ['merged', (branch: string) => `git merge -q ${branch}`],
  ['squashed', (branch: string) => `${commit('z')}; git merge -q --squash ${branch}; git commit -qm mine`],
  [
    'squashed and then changed',
    (branch: string) => `git merge -q --squash ${branch}; git commit -qm mine; ${commit('a', 'later')}`,
  ],
])('one that the owner has %s is cleared', async (_, byHand) => {
  const scene = new Scene();
  const id = await scene.work('Add', `${commit('a')}; ${commit('b')}`);
  scene.sh(byHand(`intray/${id}`));
  expect([await scene.needs(), await scene.states()]).toEqual([[], []]);
});

test('one that was merged on origin is cleared, and one that is only partly in the base is not', async () => {
  const scene = new Scene().addOrigin();
  await scene.work('Add', `${commit('a')}; ${commit('b')}`);
  scene.push(commit('a'));
  expect(await scene.states()).toEqual(['ready']);
  scene.push(commit('b'));
  expect(await scene.states()).toEqual([]);
});

test("the owner's own commit on the branch is verified before the change is ready again", async () => {
  const scene = new Scene();
  const id = await scene.work('Add a', commit('a'));
  const onBranch = (script: string) => scene.sh(`git switch -q intray/${id}; ${script}; git switch -q main`);
  onBranch(commit('broken'));
  expect(await scene.states()).toEqual(['unverified']);
  await scene.office.drain();
  expect(await scene.states()).toEqual(['red']);
  expect(await scene.office.run('report', '--keep')).toContain('not all of its work');
  onBranch('git mv broken mended; git commit -qm mend');
  await scene.office.drain();
  expect(await scene.states()).toEqual(['ready']);
});

test('after a force-push, new work starts on the new history, and older work does not bring the old back', async () => {
  const scene = new Scene().addOrigin();
  scene.push(commit('secret'));
  const older = await scene.work('Older', commit('a'));
  scene.sh('git pull -q origin main');
  scene.push(`git reset -q --hard HEAD~; ${commit('clean')}`);
  const newer = await scene.work('Newer', commit('b'));
  expect(scene.sh(`git log --format=%s intray/${newer}`)).toBe('b\nclean\nfirst');
  expect(await scene.office.run('diff', older)).not.toContain('secret');
  await scene.office.run('merge', older);
  expect(sh(scene.origin, 'git log --format=%s main; git ls-tree --name-only main')).toBe(
    'Older\nclean\nfirst\n.gitignore\na\nclean\nweb',
  );
});

test.each(['commit', 'squash'])(
  'a task after an unmerged change stands on it, and lands after it (%s)',
  async (merge) => {
    const scene = new Scene({ merge });
    const first = await scene.ask('First', `${commit('a')}; ${commit('gone')}`);
    const second = await scene.work(
      'Second',
      `cat a; git rm -q gone; ${commit('a', 'changed')}`,
      'false',
      '--after',
      first,
    );
    expect(await scene.office.run('diff', second)).toContain('-a\n+changed');
    expect(await scene.office.try('merge', second)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`intray merge ${first}`),
    });
    await scene.office.run('merge', first);
    await scene.office.run('merge', second);
    expect(scene.sh('cat a; ls')).toBe('changed\na\nweb');
  },
);

test('a follow-up to a squashed change starts from the base, so that its revert is not lost', async () => {
  const scene = new Scene({ merge: 'squash' });
  const first = await scene.work('First', commit('a'));
  await scene.office.run('merge', first);
  const second = await scene.work('Undo', 'git rm -q a', 'false', '--continues', first);
  await scene.office.run('merge', second);
  expect(scene.sh('ls; git log --format=%s')).toBe('web\nUndo\nFirst\nfirst');
});

test('a discarded change keeps its branch, and can be merged after all', async () => {
  const scene = new Scene();
  const id = await scene.work('Add a', commit('a'));
  await scene.office.run('discard', id);
  expect([await scene.needs(), await scene.states(), scene.sh(`git show intray/${id}:a`)]).toEqual([[], [], 'a']);
  await scene.office.run('merge', id);
  expect(scene.sh('cat a')).toBe('a');
  expect((await scene.office.try('discard', id)).stderr).toContain('already been merged');
});

test("the landing commit is signed with the owner's key, and a run's is not", async () => {
  const scene = new Scene();
  scene.sh(
    'ssh-keygen -q -t ed25519 -N "" -f ../key; git config gpg.format ssh; git config user.signingKey $PWD/../key; git config commit.gpgSign true',
  );
  await scene.office.run('merge', await scene.work('Add a', commit('a')));
  expect(['main', 'main^2'].map((name) => scene.sh(`git cat-file commit ${name}`).includes('SSH SIGNATURE'))).toEqual([
    true,
    false,
  ]);
});
