// Work that is retried, reassigned or finished by someone else than it began with.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../support/office.js';
import { command, commit, obedient, Scene } from './scene.js';

/** A manager that runs `script` in its first round, and nothing in later ones. */
const manager = (script: string, more: object = {}) =>
  command(`grep -q '^subtasks:' "$INTRAY_TASK_FILE" || { ${script}; }`, {
    delegates_to: ['dev', 'reviewer'],
    repo: 'app',
    ...more,
  });

async function idOf({ office }: Scene, title: string) {
  return (await office.json('ls', '--state', 'done')).find((task) => task.title === title).id;
}

test('a review that is retried stands on the change, and holds it back until it agrees', async () => {
  const reviewer = command('cat a; [ -e $INTRAY_OFFICE/gate-yes ] || intray fail --rejected Wrong');
  const pm = manager(`intray delegate reviewer Review --after $(intray delegate dev Work --body '$ touch a')`);
  const scene = new Scene({ land: 'auto' }, { pm, reviewer });
  const { office } = scene;
  await office.add('pm', 'Ship it');
  await office.drain();
  const review = await idOf(scene, 'Review');
  await office.run('retry', review);
  expect(await scene.states()).toEqual(['working']);
  expect((await office.try('merge', 'Ship it')).stderr).toContain(`intray cancel ${review}`);
  await office.drain();
  expect([await scene.states(), scene.sh('ls')]).toEqual([['rejected'], 'web']);
  office.open('yes');
  await office.run('retry', review);
  await office.drain();
  expect(scene.sh('ls')).toBe('a\nweb');
});

test("a failed subtask that is retried goes on from its own work, and joins its request's change", async () => {
  const again = '[ -e $INTRAY_OFFICE/gate-yes ] || { touch b c; git add b; git commit -qm b; false; }';
  const pm = manager(`intray delegate dev One --body '$ touch a'; intray delegate reviewer Two`);
  const scene = new Scene({}, { pm, reviewer: command(again, { attempts: 1 }) });
  const { office } = scene;
  const id = await office.add('pm', 'Ship it');
  await office.drain();
  office.open('yes');
  await office.run('retry', await idOf(scene, 'Two'));
  await office.drain();
  expect(scene.sh(`git diff --name-only main intray/${id}`)).toBe('a\nb\nc');
  expect(await office.json('changes')).toMatchObject([{ id, state: 'ready' }]);
});

test.each([
  ['a reviewer', {}],
  ['a manager', { delegates_to: ['dev'] }],
])('%s that may not edit keeps the commits of a checkout that it takes over', async (_, more) => {
  const scene = new Scene({}, { dev: obedient({ repo: 'app', attempts: 1 }) });
  const { office } = scene;
  const result = { type: 'result', subtype: 'success', is_error: false, result: 'Read it.', session_id: 's' };
  office.write('agent', `#!/bin/sh\ncat > /dev/null; echo '${JSON.stringify(result)}'\n`);
  fs.chmodSync(office.path('agent'), 0o755);
  office.role('reader', { runner: 'claude', program: './agent', tools: ['read'], ...more });
  const id = await scene.work('Work', `${commit('a')}; touch half; false`);
  const tip = scene.sh(`git rev-parse intray/${id}`);
  const next = await office.add('reader', 'Look', '--continues', id);
  await office.drain();
  expect(await scene.task(next)).toMatchObject({ outcome: 'succeeded', commit: tip });
  expect(await office.json('changes')).toMatchObject([{ commit: tip }]);
});

test('done is refused at once while the task runs', async () => {
  const scene = new Scene();
  const id = await scene.ask('Work', 'touch $INTRAY_OFFICE/started; gate go');
  await scene.office.up();
  await until(() => fs.existsSync(scene.office.path('started')));
  expect((await scene.office.try('done', id)).stderr).toContain('is running');
}, 20_000);

test('a manager and its subtasks may work in different folders of one repository', async () => {
  const pm = manager(`intray delegate dev Page --repo web --body '$ touch page'`, { timeout: '15s', attempts: 1 });
  const scene = new Scene({}, { pm });
  scene.configure({}, { web: { path: `${scene.repo}/web`, verify: 'test -e page' } });
  const id = await scene.office.add('pm', 'Ship it');
  await scene.office.drain();
  expect(await scene.office.json('changes')).toMatchObject([
    { id, state: 'ready', verified: expect.arrayContaining(['test ! -e broken', 'test -e page']) },
  ]);
});

test('a follow-up to a request that was named by hand adds to its change', async () => {
  const pm = manager(`intray delegate dev Work --repo app --body '$ touch a'`, { repo: null });
  const scene = new Scene({}, { pm });
  scene.office.drop('2027-01-04-090000__pm__it.md', '# Ship it\n');
  await scene.office.drain();
  await scene.work('More', 'cat a; touch b', 'false', '--continues', '2027-01-04-090000');
  expect(await scene.office.json('changes')).toMatchObject([{ state: 'ready', size: { files: 2 } }]);
});
