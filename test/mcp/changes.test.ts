import { expect, test } from 'vitest';
import { gateLanding } from '../changes/gate.js';
import { commit, Scene } from '../changes/scene.js';
import { until } from '../support/office.js';
import { connect } from './support.js';

test('a huge diff is cut at a line, and says how much is left out', async () => {
  const scene = new Scene();
  const id = await scene.work('Count', 'seq 100000 | sed s/$/行/ > numbers; git add numbers');
  const { call, tools } = await connect(scene.office.root, scene.office.env);
  const { diff, left_out_bytes, commit: shown } = await call('diff', { id });
  expect(tools.find(({ name }) => name === 'diff')?.description).toContain('32 KiB');
  expect(Buffer.byteLength(diff)).toBeLessThanOrEqual(32 * 1024);
  expect(diff).toMatch(/行\n$/);
  expect(Buffer.byteLength(diff) + left_out_bytes).toBe(Buffer.byteLength((await scene.office.json('diff', id)).diff));
  expect(await call('diff', { id, stat: true })).not.toHaveProperty('left_out_bytes');
  expect((await call('discard', { id, commit: shown })).state).toBe('discarded');
  expect(await call('changes')).toEqual([]);
});

test('with no daemon, merge answers at once, and lands although its client has gone', async () => {
  const scene = gateLanding(new Scene());
  const id = await scene.work('Add a', commit('a'));
  const { call, client } = await connect(scene.office.root, { ...scene.office.env, PATH: process.env.PATH });
  expect((await call('merge', { id })).state).toBe('merging');
  await until(() => scene.office.read('checks'));
  const closing = client.close();
  scene.office.open('land');
  await closing;
  await until(async () => (await scene.states()).length === 0);
  expect(scene.sh('cat a')).toBe('a');
});
