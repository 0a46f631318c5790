import { expect, test } from 'vitest';
import { list } from '../../src/sys/read.js';
import { command, commit, Scene } from '../changes/scene.js';
import { pruneAfter } from './later.js';

const BRANCHES = `for-each-ref --format='%(refname:lstrip=2)'`;
const owners = (scene) => scene.sh(`git ${BRANCHES} refs/heads/intray`).split('\n').filter(Boolean);
const mirrors = (scene) =>
  scene
    .sh(`git --git-dir ${scene.office.path('work/_mirrors/app.git')} ${BRANCHES} refs/heads`)
    .split('\n')
    .filter(Boolean);
const records = ({ office }) => list(office.path('_shared/.state/changes/closed')).length;
const left = (scene) => [owners(scene).length, mirrors(scene).length, records(scene)];

test('a squashed change goes after 7 days, an open one never, and a follow-up starts from the base', async () => {
  const scene = new Scene({ merge: 'squash' });
  const { office } = scene;
  const [id, open] = [await scene.work('Add a', commit('a')), await scene.work('Add b', commit('b'))];
  await office.run('merge', id);
  await pruneAfter(scene, 6);
  expect(left(scene)).toEqual([2, 2, 1]);
  expect(await pruneAfter(scene, 8)).toBe('1 branch');
  await pruneAfter(scene, 1000);
  expect([owners(scene), mirrors(scene), records(scene)]).toEqual([[`intray/${open}`], [`intray/${open}`], 0]);

  scene.sh(commit('hotfix'));
  const next = await scene.work('Undo', 'test -e hotfix; git rm -q a', 'false', '--continues', id);
  await office.run('merge', next);
  expect(scene.sh('test ! -e a; git log --format=%s')).toBe('Undo\nhotfix\nAdd a\nfirst');
});

test("a subtask's branch goes with its request's if it got in, and else after 30 days", async () => {
  const delegate = (script) => `intray delegate dev Part --body "$ ${script}\n% false"`;
  const pm = command(`[ $INTRAY_ROUND != 1 ] || { ${delegate(commit('a'))}; ${delegate(commit('broken'))}; }`, {
    delegates_to: ['dev'],
    repo: 'app',
  });
  const scene = new Scene({}, { pm });
  const id = await scene.office.add('pm', 'Both');
  await scene.office.drain();
  await scene.office.run('merge', id);
  expect(await pruneAfter(scene, 8)).toBe('2 branches');
  await pruneAfter(scene, 29);
  expect([left(scene), scene.sh(`git show ${owners(scene)}:broken`)]).toEqual([[1, 1, 1], 'broken']);
  await pruneAfter(scene, 31);
  expect(left(scene)).toEqual([0, 0, 0]);
});

test.each([
  ['has checked out', 'git switch -q $b', 'git switch -q main'],
  ['is rebasing', 'git rebase -qx false $b~ $b 2>&1 || true', 'git rebase --abort; git switch -q main'],
  ['has moved', `git switch -q $b; ${commit('mine')}; git switch -q main`, 'git branch -qD $b'],
])('a branch that the owner %s stays until they are done with it', async (_, use, finish) => {
  const scene = new Scene();
  const id = await scene.work('Add a', commit('a'));
  await scene.office.run('merge', id);
  scene.sh(`b=intray/${id}; ${use}`);
  await pruneAfter(scene, 1000);
  expect(left(scene)).toEqual([1, 1, 1]);
  scene.sh(`b=intray/${id}; ${finish}`);
  await pruneAfter(scene, 8);
  expect(left(scene)).toEqual([0, 0, 0]);
});

test('a branch that the owner named or pushed keeps its record, and so is not taken up again', async () => {
  const scene = new Scene({ merge: 'squash' }).addOrigin();
  const [named, pushed] = [
    await scene.work('Add a', commit('a'), 'false', '--branch', 'mine'),
    await scene.work('Add b', commit('b')),
  ];
  scene.sh(`git push -q origin intray/${pushed}`);
  for (const id of [named, pushed]) await scene.office.run('merge', id);
  await pruneAfter(scene, 1000);
  expect([scene.sh('git show mine:a'), owners(scene), records(scene)]).toEqual(['a', [], 2]);
  const next = await scene.work('Go on', 'git log -1 --format=%H', 'false', '--continues', pushed);
  expect((await scene.task(next)).report).toContain(scene.sh('git rev-parse origin/main'));
});

test('a merge that the base has lost counts as discarded', async () => {
  const scene = new Scene();
  await scene.office.run('merge', await scene.work('Add a', commit('a')));
  scene.sh('git reset -q --hard HEAD~');
  await pruneAfter(scene, 29);
  expect(left(scene)).toEqual([1, 1, 1]);
  await pruneAfter(scene, 31);
  expect(left(scene)).toEqual([0, 0, 0]);
});

test.each([
  ['merge', [1, 1, 1]],
  ['discard', [2, 2, 1]],
])('after %s, a change stays as far as an open one stands on it', async (decision, needed) => {
  const scene = new Scene({ merge: 'squash' });
  const { office } = scene;
  const first = await scene.work('Add a', commit('a'));
  const second = await scene.work('Undo', 'git rm -q a', 'false', '--after', first);
  await office.run(decision, first);
  await pruneAfter(scene, 1000);
  expect(left(scene)).toEqual(needed);
  for (const id of [first, second]) await office.run('merge', id);
  expect(scene.sh('test ! -e a; git log --format=%s')).toBe('Undo\nAdd a\nfirst');
  await pruneAfter(scene, 8);
  expect(left(scene)).toEqual([0, 0, 0]);
});

test('prunings that race with runs and merges fail none of them', async () => {
  const scene = new Scene();
  let isOver = false;
  const keepPruning = async () => {
    while (!isOver) await pruneAfter(scene, 1000).then(() => scene.office.run('status'));
  };
  const working = (async () => {
    for (const name of 'abcd') await scene.office.run('merge', await scene.work(name, commit(name), 'false'));
  })().finally(() => {
    isOver = true;
  });
  await Promise.all([working, keepPruning(), keepPruning()]);
  await pruneAfter(scene, 1000);
  expect([scene.sh('cat a b c d'), left(scene)]).toEqual(['a\nb\nc\nd', [0, 0, 0]]);
});
