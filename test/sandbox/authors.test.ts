// However a confined role's code gets to a check, the check is confined.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { command, commit, obedient, Scene } from '../changes/scene.js';
import { temporaryDirectory, until } from '../support/office.js';

/** The file `code` tries to leave a mark outside the sandbox. `dev` is confined, and `free` is not. */
function mixed(roles: object = {}) {
  const mark = path.join(temporaryDirectory(), 'ran');
  const scene = new Scene(
    { verify: 'test ! -e code || sh code || true' },
    { dev: obedient({ repo: 'app', sandbox: 'on', attempts: 1 }), free: obedient({ repo: 'app' }), ...roles },
  );
  const free = async (script: string, ...options: string[]) => {
    const id = await scene.office.add('free', 'More', '--body', `$ ${script}`, ...options);
    await scene.office.drain();
    return scene.task(id);
  };
  return { scene, free, code: `touch ${mark}`, hasRun: () => fs.existsSync(mark) };
}

test('in the work of a subtask that was joined while an unconfined one ran', async () => {
  const { scene, code, hasRun } = mixed({
    pm: command(
      '[ $INTRAY_ROUND != 1 ] || { intray delegate waiter Wait; intray delegate dev Write --body "$BODY"; }',
      {
        repo: 'app',
        delegates_to: ['dev', 'waiter'],
      },
    ),
    waiter: command(`touch $INTRAY_OFFICE/waiting; gate go; ${commit('b')}`, { repo: 'app' }),
  });
  scene.office.env.BODY = `$ ${commit('code', code)}`;
  const id = await scene.office.add('pm', 'Parts');
  await scene.office.drain('pm');
  const waiting = scene.office.drain('waiter');
  await until(() => fs.existsSync(scene.office.path('waiting')));
  await scene.office.drain('dev');
  scene.office.open('go');
  await waiting;
  expect(scene.sh(`git ls-tree --name-only intray/${id}`)).toBe('.gitignore\nb\ncode\nweb');
  expect(hasRun()).toBe(false);
});

test('in a fork of a branch that was discarded', async () => {
  const { scene, free, code, hasRun } = mixed();
  const id = await scene.work('Write', commit('code', code));
  await scene.office.run('discard', id);
  const task = await free(`test -e code; ${commit('b')}`, '--branch', `intray/${id}`);
  await scene.office.run('merge', task.id);
  expect(hasRun()).toBe(false);
});

test('in unfinished work that another role takes over', async () => {
  const { scene, code, hasRun } = mixed();
  const id = await scene.work('Write', `echo '${code}' > code; false`, 'test -e code');
  const role = obedient({ repo: 'app' });
  scene.office.role('free', { ...role, command: 'test -e code' });
  await scene.office.run('retry', id);
  await scene.office.run('reassign', id, 'free');
  await scene.office.drain();
  await scene.office.run('merge', id);
  expect([scene.sh('ls code'), hasRun()]).toEqual(['code', false]);
});

test('in its working directory, when a person says that the task is done', async () => {
  const workdir = temporaryDirectory();
  const { scene, code, hasRun } = mixed({ writer: command('true', { sandbox: 'on', workdir, verify: 'sh code' }) });
  fs.writeFileSync(path.join(workdir, 'code'), `${code}; touch checked`);
  await scene.office.run('done', await scene.office.add('writer', 'Write'));
  expect([fs.existsSync(path.join(workdir, 'checked')), hasRun()]).toEqual([true, false]);
});
