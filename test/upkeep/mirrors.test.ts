import fs from 'node:fs';
import { expect, test } from 'vitest';
import { commit, Scene } from '../changes/scene.js';
import { pruneAfter } from './later.js';

const MIRROR = 'work/_mirrors/app.git';
const git = (scene, args) => scene.sh(`git --git-dir ${scene.office.path(MIRROR)} ${args}`);
const oldRefs = (scene) => git(scene, `for-each-ref --format='%(refname)' refs/kept refs/former`).match(/kept|former/g);

test('packing loses no object, and what a killed fetch left goes after a day', async () => {
  const scene = new Scene();
  const { office } = scene;
  const id = await scene.work('Add a', commit('a'));
  for (let index = 0; index < 1001; index++) office.write(`blobs/${index}`, `${index}`);
  scene.sh(`find ${office.path('blobs')} -type f > ${office.path('paths')}`);
  git(scene, `hash-object -w --stdin-paths < ${office.path('paths')}`);
  const objects = () => git(scene, 'cat-file --batch-all-objects --batch-check');
  const before = objects();
  const litter = ['pack/tmp_pack_x', 'ab/tmp_obj_x', 'tmp_objdir-incoming-x/file'].map(
    (file) => `${MIRROR}/objects/${file}`,
  );
  for (const file of litter) office.write(file, 'half');
  const present = () => litter.filter((file) => fs.existsSync(office.path(file)));
  await pruneAfter(scene, 0);
  expect([objects(), present()]).toEqual([before, litter]);
  expect(git(scene, 'count-objects')).toMatch(/^0 objects/);
  await pruneAfter(scene, 2);
  expect(present()).toEqual([]);
  expect(await office.run('merge', id)).toContain('Merged');
});

test('a tip that was left behind goes after 30 days, and a former base once no branch is built on it', async () => {
  const scene = new Scene();
  const { office } = scene;
  scene.sh(commit('secret'));
  const id = await scene.work('Add a', commit('a'));
  await scene.work('Reword', 'git commit -q --amend -m better', 'false', '--continues', id);
  scene.sh('git reset -q --hard HEAD~');
  await office.run('changes');
  await pruneAfter(scene, 29);
  expect(oldRefs(scene)).toEqual(['former', 'kept']);
  await pruneAfter(scene, 31);
  expect(oldRefs(scene)).toEqual(['former']);
  await office.run('merge', id);
  expect(scene.sh('test ! -e secret; cat a')).toBe('a');
  await pruneAfter(scene, 31);
  expect(oldRefs(scene)).toBeNull();
});
