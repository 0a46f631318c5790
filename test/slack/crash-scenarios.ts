// What the office has yet to post to Slack, in the crash matrix.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { openOffice } from '../../src/main/library.js';
import { drainHere, tasksIn } from '../reliability/inspect.js';
import type { Scenario } from '../reliability/matrix/matrix.js';
import { until } from '../support/office.js';
import { scene } from './scene.js';

const outbox: Scenario = {
  name: 'Slack outbox',
  command: 'up',
  reads: /\/\.state\/(slack|notices)\//,
  prepare: async () => async () => {
    const { slack, office, connect } = await scene({ worker: 'echo The report', asker: 'intray ask "The question"' });
    const client = openOffice(office.root);
    for (const role of ['worker', 'asker']) await client.add({ role, title: role });
    client.close();
    await drainHere(office.root);
    const isDelivered = () =>
      office.files('archive').length === 1 && fs.readdirSync(office.path('_shared/.state/notices')).length === 0;
    return {
      root: office.root,
      start(env) {
        const daemon = office.start(['up'], { env });
        // After an error, the next daemon is the one that must deliver.
        const deadline = Date.now() + 8000;
        const timer = setInterval(() => {
          if (!daemon.output().includes('Up in') || !(isDelivered() || Date.now() > deadline)) return;
          clearInterval(timer);
          daemon.child.kill('SIGTERM');
        }, 50);
        void daemon.ended.then(() => clearInterval(timer));
        return daemon;
      },
      async verify() {
        const daemon = await connect();
        await until(isDelivered);
        daemon.child.kill('SIGTERM');
        await daemon.ended;
        assert.deepEqual([slack.posts('The report').length, slack.posts('The question').length], [1, 1]);
        assert.deepEqual(
          tasksIn(office.root)
            .map(({ state }) => state)
            .sort(),
          ['archive', 'waiting'],
        );
      },
    };
  },
};

export const scenarios: Scenario[] = [outbox];
