import { expect, test } from 'vitest';
import { gateLanding } from '../changes/gate.js';
import { commit, Scene } from '../changes/scene.js';
import { until } from '../support/office.js';
import { startBoard } from './support.js';

async function merging() {
  const scene = gateLanding(new Scene());
  const id = await scene.work('Add a', commit('a'));
  const board = await startBoard(scene.office);
  expect((await board.call('merge', { id, commit: 'abcdef0' })).error).toContain('has moved');
  const [{ change }] = (await board.get('overview')).overview.needs;
  expect((await board.call('merge', { id, commit: change.commit })).state).toBe('merging');
  await until(() => scene.office.read('checks'));
  return { scene, board };
}

test('with no daemon, the board answers a merge at once, and then lands it', async () => {
  const { scene } = await merging();
  scene.office.open('land');
  await until(async () => (await scene.states()).length === 0);
  expect(scene.sh('cat a')).toBe('a');
});

test('a board that is stopped leaves its merge to the next daemon', async () => {
  const { scene, board } = await merging();
  board.child.kill('SIGINT');
  expect((await board.ended).code).toBe(0);
  expect(await scene.needs()).toEqual(['change.blocked']);
  scene.office.open('land');
  await scene.office.drain();
  expect(scene.sh('cat a')).toBe('a');
});
