// The daemon fetches submodules as the owner, so a confined run must not choose where from.
import path from 'node:path';
import { expect, test } from 'vitest';
import { commit, obedient, Scene } from '../changes/scene.js';

const git = 'git -c protocol.file.allow=always';

function withLibrary() {
  const scene = new Scene({}, { dev: obedient({ repo: 'app', sandbox: 'on', attempts: 1 }) });
  const make = (name: string) =>
    scene.sh(`git init -qb main ${name}; cd ${name}; ${commit('v', name)}; git rev-parse HEAD`);
  make('../lib');
  scene.sh(`${git} submodule -q add ../lib lib; git commit -qm lib; echo inside >> .git/info/exclude`);
  return { scene, beside: make('../hidden'), inside: make('inside') };
}

const declare = (name: string, url: string) =>
  `git config -f .gitmodules submodule.${name}.path new; git config -f .gitmodules submodule.${name}.url ${url}`;
const point = (folder: string, at: string) =>
  `mkdir ${folder}; git update-index --add --cacheinfo 160000,${at},${folder}`;
const save = 'git add .gitmodules; git commit -qm new';

test.each([
  ['a relative address', (at: string) => `${declare('new', '../hidden')}; ${point('new', at)}; ${save}`],
  ['a name that leads out', (at: string) => `${declare('../../../hidden/.git', './x')}; ${point('new', at)}; ${save}`],
  ["a repository in the owner's folder", (_: string, at: string) => `${point('inside', at)}; ${save}`],
  [
    'a commit that its git passes off as old',
    (at: string) =>
      `${declare('new', '../hidden')}; ${point('new', at)}; ${save}; git update-ref refs/remotes/origin/main HEAD`,
  ],
])('%s brings in no hidden repository', async (_, script) => {
  const { scene, beside, inside } = withLibrary();
  const task = await scene.task(await scene.work('Work', script(beside, inside)));
  const mirrors = scene.office.path('work/_mirrors/app.git/submodules');
  const commits = scene.sh(`for one in ${mirrors}/*; do git -C $one rev-list --all; done`);
  expect(commits).toBe(scene.sh('git -C lib rev-parse HEAD'));
  expect(task.report).toContain('which a run in a sandbox may not');
});

test('an include in .gitmodules is not read', async () => {
  const { scene } = withLibrary();
  const pipe = path.join(scene.repo, '../pipe');
  scene.sh(`mkfifo ${pipe}`);
  const task = await scene.task(await scene.work('Work', `git config -f .gitmodules include.path ${pipe}; ${save}`));
  expect(task.report).toContain('which a run in a sandbox may not');
});

test('a confined run may move a submodule', async () => {
  const { scene } = withLibrary();
  const next = scene.sh(`cd ../lib; ${commit('v', '2')}; git rev-parse HEAD`);
  const id = await scene.work('Work', `git update-index --cacheinfo 160000,${next},lib; ${save}`);
  expect((await scene.task(id)).outcome).toBe('succeeded');
  expect(scene.sh(`git rev-parse intray/${id}:lib`)).toBe(next);
});
