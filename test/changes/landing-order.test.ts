// Changes that wait to land: behind one that they stand on, behind one that is being checked, or for a pause.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sh } from '../runners/scene.js';
import { until } from '../support/office.js';
import { commit, Scene } from './scene.js';

function editRecord({ office }: Scene, id: string, edit: (change) => object) {
  const name = sh(office.path('_shared/.state/changes'), `grep -l '"request": "${id}"' *.json`);
  const file = `_shared/.state/changes/${name}`;
  const change = JSON.parse(office.read(file));
  office.write(file, JSON.stringify({ ...change, ...edit(change) }));
}

test.each([
  ['merged', 'git merge -q --no-ff --no-edit intray/ID'],
  ['squashed', 'git merge -q --squash intray/ID; git commit -qm squash'],
])('a change waits until the one under it, which the owner %s, is pushed', async (_, merge) => {
  const scene = new Scene().addOrigin();
  const first = await scene.ask('First', commit('a'));
  const second = await scene.work('Second', commit('b'), 'false', '--after', first);
  scene.sh(merge.replace('ID', first));
  expect(await scene.states()).toEqual(['ready']);
  expect(await scene.office.try('merge', second)).toMatchObject({ code: 1, stdout: expect.stringContaining('push') });
  scene.push(commit('hotfix'));
  scene.sh('git pull -q --rebase origin main; git push -q origin main');
  await scene.office.run('merge', second);
  expect(sh(scene.origin, 'git ls-tree --name-only main')).toBe('.gitignore\na\nb\nhotfix\nweb');
});

test('a decision is void once its diff has grown, as when the change under it drops a commit', async () => {
  const scene = new Scene();
  const first = await scene.ask('First', commit('bad'), `git reset -q --hard main; ${commit('good')}`);
  const second = await scene.work('Second', commit('b'), 'false', '--after', first);
  editRecord(scene, second, ({ tip }) => ({ decision: { commit: tip, by: 'owner', at: new Date().toISOString() } }));
  await scene.office.run('amend', first, 'Not like that');
  await scene.office.drain();
  await scene.office.run('merge', first);
  await scene.office.drain();
  expect([scene.sh('ls'), await scene.states()]).toEqual(['good\nweb', ['ready']]);
});

test('a task that is after a change has its work, also when that lands just as the task starts', async () => {
  const scene = new Scene({ merge: 'squash' });
  const { office } = scene;
  const first = await scene.work('First', commit('a'));
  // The making of a new checkout comes after the base has been read.
  const wait = `touch ${office.path('waiting')}; until [ -e ${office.path('gate-go')} ]; do sleep 0.02; done`;
  office.write(
    'bin/git',
    `#!/bin/sh\ncase "$*" in *init*/.1/*) ${wait};; esac\nexec ${scene.sh('command -v git')} "$@"\n`,
  );
  sh(office.path(), 'chmod +x bin/git; rm -r work/_checkouts');
  const second = await scene.ask('Second', 'cat a', 'false', '--after', first);
  const daemon = office.start(['up', '--drain'], { env: { PATH: `${office.path('bin')}:${process.env.PATH}` } });
  await until(() => fs.existsSync(office.path('waiting')));
  await office.run('merge', first, '--wait');
  office.open('go');
  await daemon.ended;
  expect(await scene.task(second)).toMatchObject({ outcome: 'succeeded', attempts: 1 });
});

test('a decision that has waited long is not called unattended by the daemon that carries it out', async () => {
  const scene = new Scene();
  const id = await scene.work('Add a', commit('a'));
  editRecord(scene, id, ({ tip }) => ({ decision: { commit: tip, by: 'owner', at: '2020-01-01T00:00:00Z' } }));
  await scene.office.drain();
  expect(scene.sh('ls')).toBe('a\nweb');
  expect(sh(scene.office.path(), 'grep -rl "No daemon that has" . || true')).toBe('');
});

test("a person's merge is carried out while a pause holds the automatic one", async () => {
  const scene = new Scene();
  const id = await scene.work('Add a', commit('a'));
  editRecord(scene, id, ({ tip }) => ({ decision: { commit: tip, by: 'land: auto', at: new Date().toISOString() } }));
  await scene.office.run('pause');
  await scene.office.up();
  await scene.office.run('merge', id);
  await until(() => scene.sh('ls') === 'a\nweb');
}, 30_000);
