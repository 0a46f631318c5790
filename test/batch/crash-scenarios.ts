// Batches in the crash matrix.
import assert from 'node:assert/strict';
import type { Scenario } from '../reliability/matrix/matrix.js';
import { intrayBin, start } from '../support/office.js';
import { queueOf, Scene } from './scene.js';

const run: Scenario = {
  name: 'batch run',
  command: 'batch',
  reads: /\/queue\.yaml$/,
  prepare: async () => () => {
    const batch = new Scene(`# tonight\n${queueOf(1)}`);
    return {
      root: batch.repo,
      start: (env) =>
        start([process.execPath, intrayBin, 'batch', 'run'], { cwd: batch.repo, env: { ...batch.env, ...env } }),
      async verify() {
        assert.match(batch.queue, /^# tonight\ntasks:\n {2}- url: .*\/1\n/);
        const wasRecorded = batch.tasks[0].status === 'completed';
        const calls = batch.calls.length;
        const { code, stderr } = await batch.batch('run');
        assert.equal(code, 0, stderr);
        assert.deepEqual(
          batch.tasks.map(({ status, pr }) => [status, pr]),
          [['completed', 101]],
        );
        if (wasRecorded) assert.equal(batch.calls.length, calls, 'A completed entry ran again.');
        assert.match(batch.sh('git ls-tree --name-only origin/feature/1-work'), /done-1/);
        assert.equal(batch.sh('git branch --show-current'), 'main');
        assert.match(batch.sh('git status --short'), /^\?\? \.specs\/(queue\.yaml)?$/);
      },
    };
  },
};

export const scenarios: Scenario[] = [run];
