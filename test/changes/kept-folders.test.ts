// Dependency folders and caches outlast a task. They must not harm tracked files, or pass for the next task's work.
import { expect, test } from 'vitest';
import { commit, Scene } from './scene.js';

test('installing again leaves the tracked files of a dependency folder alone', async () => {
  const scene = new Scene({ install: 'cat .yarn/releases/yarn; mkdir .yarn/cache; touch .yarn/cache/dep' });
  scene.sh(`mkdir -p .yarn/releases; ${commit('.yarn/releases/yarn')}; ${commit('.gitignore', '.yarn/cache')}`);
  await scene.work('First', 'true');
  scene.sh(commit('package.json'));
  expect(await scene.task(await scene.work('Second', 'true'))).toMatchObject({ outcome: 'succeeded', attempts: 1 });
});

test('a cache in a tracked folder named "vendor" is no reason to install', async () => {
  const scene = new Scene();
  scene.configure({ install: `echo >> ${scene.office.path('installs')}` });
  scene.sh(`mkdir vendor; ${commit('vendor/lib.py')}`);
  await scene.work('Work', 'mkdir vendor/__pycache__; touch vendor/__pycache__/lib.pyc a');
  expect(scene.office.read('installs')).toHaveLength(1);
});

test('a folder that only an earlier branch ignored is not committed for the next task', async () => {
  const scene = new Scene();
  const build = 'mkdir target vendor; touch target/CACHEDIR.TAG vendor/dep';
  await scene.work('First', `printf 'target\\nvendor\\n' > .gitignore; ${build}`);
  const id = await scene.work('Second', 'touch b');
  expect(scene.sh(`git diff --name-only main intray/${id}`)).toBe('b');
});
