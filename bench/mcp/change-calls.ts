// The tools for changes, each on a request that has just finished.
import assert from 'node:assert/strict';
import { run } from '../harness/processes.js';
import { COMMIT } from '../harness/repository.js';
import type { Prepare } from './calls.js';
import type { Scene } from './scene.js';

const stocked = new WeakSet<Scene>();

export const changeCalls: Record<string, Prepare> = {
  changes: async (scene) => ({ check: await finished(scene) }),
  diff: async (scene) => ({ input: { id: await finished(scene) }, check: '+work' }),
  merge: async (scene) => ({ input: { id: await finished(scene), wait: true }, check: '"state":"merged"' }),
  discard: async (scene) => ({ input: { id: await finished(scene) }, check: '"state":"discarded"' }),
};

async function finished(scene: Scene): Promise<string> {
  const { office, library } = scene;
  if (!stocked.has(scene)) {
    stocked.add(scene);
    await run(['/bin/sh', '-ec', `git init -qb main app; cd app; ${COMMIT}`], { cwd: office.root });
    office.write('repos.yaml', 'repos: {app: {path: app, verify: "true"}}\n');
  }
  const { id } = await library.add({ role: 'coder', title: 'Add a file', repo: 'app' });
  assert.equal((await library.wait({ id })).outcome, 'succeeded');
  return id;
}
