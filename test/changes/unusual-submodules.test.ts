import { expect, test } from 'vitest';
import { sh } from '../runners/scene.js';
import { commit, type Scene } from './scene.js';
import { delegates, fails, merges, sceneWithManager, succeeds, wholeJob } from './unusual.js';

const git = 'git -c protocol.file.allow=always';

/** app holds "the lib", which holds inner. Both have relative addresses. */
function withSubmodules(settings: object = {}) {
  const scene = sceneWithManager({ verify: 'cat "the lib/v" "the lib/inner/i"', ...settings });
  scene.sh(`cd ..; git init -qb main inner; cd inner; ${commit('i')}; cd ..; git init -qb main lib; cd lib
    echo '*.o' > .gitignore; git add .; ${git} submodule -q add ../inner; ${commit('v', '1')}`);
  scene.sh(
    `${git} submodule -q add ../lib 'the lib'; ${git} submodule -q update --init --recursive; git commit -qm lib`,
  );
  return scene;
}

const release = (scene: Scene, version: string) => scene.sh(`cd ../lib; ${commit('v', version)}`);
const bump = `git -C 'the lib' fetch -q; git -C 'the lib' checkout -q origin/main`;
const isAt = (version: string) => `test $(cat 'the lib/v') = ${version}; test -z "$(git status -s)"`;

test("they are filled from the owner's copies when their addresses are out of reach", async () => {
  const scene = withSubmodules({ setup: 'git submodule update --init --recursive' });
  scene.sh('rm -rf ../lib ../inner');
  await wholeJob(scene);
  expect(scene.sh('cat one two; git status -s')).toBe('one\ntwo');
});

test('those that the owner never initialised come from their addresses, relative to origin', async () => {
  const scene = withSubmodules().addOrigin();
  scene.sh(`git clone -q ${scene.origin} ../elsewhere/clone`);
  scene.configure({ path: `${scene.repo}/../elsewhere/clone`, verify: 'cat "the lib/v" "the lib/inner/i"' });
  await wholeJob(scene);
  expect(sh(scene.origin, 'git show main:one main:two')).toBe('one\ntwo');
  expect(scene.sh('ls -A "../elsewhere/clone/the lib"')).toBe('');
});

test('one that nobody has stays empty, and what a run puts there reaches no other task', async () => {
  const scene = withSubmodules({ verify: 'true' });
  scene.sh('git submodule -q deinit --all; rm -rf .git/modules ../lib');
  const { id, report } = await succeeds(scene, 'Stub', `echo stub > 'the lib/v'; ${commit('a')}`);
  expect(await scene.office.run('logs', id)).toContain('It is left empty');
  expect(report).toMatch(/set aside.*the lib\/v/);
  await succeeds(scene, 'Next', `test -z "$(ls -A 'the lib')"`);
});

test('a commit that the owner lacks of one that they use is refused before the run', async () => {
  const scene = withSubmodules();
  scene.sh(`git update-index --cacheinfo 160000,${'1'.repeat(40)},'the lib'; git commit -qm lost`);
  const { text } = await fails(scene, `touch ${scene.office.path('ran')}`, `touch ${scene.office.path('ran')}`);
  expect(text).toContain('The commit 1111111111 of the submodule the lib is not in');
  expect(sh(scene.office.root, 'ls').split('\n')).not.toContain('ran');
});

test('pointers are followed in a warm checkout, by a join, and before landing', async () => {
  const scene = withSubmodules();
  scene.configure({ verify: `cat 'the lib/v' >> ${scene.office.path('seen')}` });
  const before = await succeeds(scene, 'Old', `${isAt('1')}; ${commit('a')}`);
  release(scene, '2');
  const bumped = await delegates(scene, bump, `${isAt('2')}; ${commit('b')}`);
  await succeeds(scene, 'Still old', isAt('1'));
  await merges(scene, bumped);
  scene.office.write('seen', '');
  await merges(scene, before.id);
  expect(scene.office.lines('seen')).toEqual(['2']);
  await succeeds(scene, 'New', isAt('2'));
  scene.sh(`git rm -qf 'the lib'; mkdir 'the lib'; echo 3 > 'the lib/v'; git add .; git commit -qm inline`);
  await succeeds(scene, 'Inlined', `${isAt('3')}; test "$(ls -A 'the lib')" = v`);
});

test.each([
  ['the run', 'git merge -q main || true; echo both > a'],
  ['the run, without a conflict,', 'git merge -q -X ours main'],
  ['intray', undefined],
])('a merge that %s begins does not move a pointer back', async (_, merge) => {
  const scene = withSubmodules();
  const { id } = await succeeds(scene, 'Mine', commit('a', 'mine'), 'echo both > a');
  release(scene, '2');
  scene.sh(`${bump}; git add .; ${commit('a', 'theirs')}`);
  if (merge) await succeeds(scene, 'Merge', merge, 'false', '--continues', id);
  else {
    await scene.office.try('merge', id);
    await scene.office.drain();
  }
  expect(scene.sh(`git diff --name-only main intray/${id}; git merge-base --is-ancestor main intray/${id}`)).toBe('a');
});

test.each([
  ['files', `echo work > v; echo work > new.o; echo work > inner/i`, 'cat v new.o inner/i', 'work\nwork\nwork'],
  ['a commit', commit('v', 'work'), 'git log -1 --format=%s; cat v', 'v\nwork'],
  ['a stash', 'cd inner; echo work > i; git stash -q', 'git -C inner show stash:i', 'work'],
  [
    'a stash that git has moved',
    'echo work > v; git stash -q; cd ..; git submodule -q absorbgitdirs',
    'git --git-dir "../.git/modules/the lib" --work-tree . show stash:v',
    'work',
  ],
])('%s left inside one: set aside, and seen by no check and no other task', async (_, leave, look, found) => {
  const verify = `test "$(cat 'the lib/v' 'the lib/inner/i' | xargs)" = '1 i' -a ! -e 'the lib/new.o'`;
  const scene = withSubmodules({ verify });
  const { id, report, set_aside } = await succeeds(scene, 'Edit', `echo a > a; cd 'the lib'; ${leave}`, 'false');
  expect(report).toMatch(/set aside.*the lib/);
  expect(sh(`${set_aside}/the lib`, look)).toBe(found);
  expect(scene.sh(`git diff --name-only main intray/${id}`)).toBe('a');
  await succeeds(
    scene,
    'Next',
    `${verify}; ${isAt('1')}; test -z "$(git submodule -q foreach --recursive git stash list)"`,
  );
});

test('what a build makes in one is not taken for work', async () => {
  const scene = withSubmodules({ setup: `cd 'the lib'; echo built | tee built v.o >> inner/i` });
  for (const title of ['Cold', 'Warm']) {
    const { report } = await succeeds(scene, title, `test $(wc -l < 'the lib/inner/i') = 2; echo a > a`, 'false');
    expect(report).not.toContain('set aside');
  }
});

test('a pointer to a commit that only the checkout has goes back to its author', async () => {
  const scene = withSubmodules();
  const point = `(cd 'the lib'; ${commit('v', 'work')}); git add .; ${commit('a')}`;
  const mended = await succeeds(scene, 'Mended', point, 'git reset -q HEAD^');
  expect(scene.sh(`git diff --name-only main intray/${mended.id}`)).toBe('a');
  expect(sh(mended.set_aside, `cat 'the lib/v'`)).toBe('work');
  const { id, text } = await fails(scene, point);
  expect(text).toMatch(/points the submodule `the lib` at \w+, which only this checkout has/);
  expect(scene.sh(`git branch --list intray/${id}`)).toBe('');
});

test('a run can add one, but not a repository that only it has', async () => {
  const scene = withSubmodules({ verify: 'test ! -e more -o -e more/i' }).addOrigin();
  const { id } = await succeeds(scene, 'Add', `${git} submodule -q add ../inner more; git commit -qm more`, 'false');
  await merges(scene, id);
  await succeeds(scene, 'Use', 'cat more/i', 'false');
  const { text } = await fails(scene, `git init -q own; (cd own; ${commit('x')}); git add own; git commit -qm own`);
  expect(text).toContain('which only this checkout has');
});

test('a setup that moves one leaves neither a new pointer nor an empty folder', async () => {
  const scene = withSubmodules({ setup: bump });
  release(scene, '2');
  const { id } = await succeeds(scene, 'Work', 'echo a > a', 'false');
  expect(scene.sh(`git diff --name-only main intray/${id}`)).toBe('a');
});
