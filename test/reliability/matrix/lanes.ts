// Handoffs, batches and what the office owes Slack.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { openOffice } from '../../../src/main/library.js';
import { queueOf, Scene } from '../../batch/scene.js';
import { Lab, put } from '../../handoff/lab.js';
import { scene } from '../../slack/scene.js';
import { frontmatterOf, intrayBin, start, TestOffice, until } from '../../support/office.js';
import { drainHere, tasksIn } from '../inspect.js';
import type { Scenario } from './matrix.js';

const SEND = [
  'handoff',
  'send',
  'New method',
  '--from',
  'library',
  '--class',
  'mechanical',
  '--body',
  'The whole body.',
];
const LANE = 'state/cross-repo-handoffs';

/** The trials share the repositories, which these steps only read. Each step is typed again unless it succeeded. */
function handoff(name: string, setUp: (lab: Lab) => Promise<string[]>, check: (office: TestOffice) => void): Scenario {
  return {
    name,
    command: 'handoff',
    reads: /\/(tasks|cross-repo-handoffs)\/.*\.md$/,
    async prepare() {
      const lab = new Lab({ analysis: { plan_dir: undefined }, paper: { depends_on: ['library'] } });
      const args = await setUp(lab);
      return () => {
        const office = Object.assign(new TestOffice({}), { env: lab.env });
        fs.cpSync(lab.root, office.root, { recursive: true, preserveTimestamps: true });
        return {
          root: office.root,
          start: (env) => office.start(args, { env }),
          async verify({ code }) {
            if (code !== 0 || args[1] === 'drain') await office.try(...args);
            // An approval that was recorded and then cut short is finished by the next drain.
            if (code !== 0 && args[1] === 'approve') await office.run('handoff', 'drain', 'analysis');
            check(office);
          },
        };
      };
    },
  };
}

function onlyFileIn(office: TestOffice, folder: string) {
  const files = fs.readdirSync(office.path(LANE, folder)).filter((file) => file.endsWith('.md'));
  assert.equal(files.length, 1);
  return office.read(`${LANE}/${folder}/${files[0]}`);
}

async function sent(lab: Lab) {
  lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
  return (await lab.run(...SEND, '--to', 'analysis')).trim();
}

const batch: Scenario = {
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

const slack: Scenario = {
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

export const laneScenarios: Scenario[] = [
  handoff(
    'handoff send',
    async () => SEND,
    (office) => {
      for (const to of ['analysis', 'paper']) assert.match(onlyFileIn(office, `${to}/queue`), /The whole body\.\n$/);
    },
  ),
  handoff(
    'handoff drain',
    async (lab) => (await sent(lab)) && ['handoff', 'drain', 'analysis'],
    (office) => {
      assert.match(onlyFileIn(office, 'analysis/receipts'), /disposition: awaiting_approval[\s\S]*-4\.1\n\+4\.3/);
    },
  ),
  handoff(
    'handoff approve',
    async (lab) => {
      const address = await sent(lab);
      await lab.drained(address);
      return ['handoff', 'approve', address];
    },
    (office) => {
      const { disposition, task } = frontmatterOf(onlyFileIn(office, 'analysis/receipts'));
      assert.deepEqual([disposition, ...tasksIn(office.root).map(({ keys }) => keys.id)], ['in_progress', task]);
    },
  ),
  handoff(
    'handoff drain: a task that changed nothing',
    async (lab) => {
      const address = await sent(lab);
      await lab.drained(address);
      await lab.run('approve', address);
      const [file] = lab.files('inbox');
      fs.renameSync(`${lab.dir('inbox')}/${file}`, `${lab.dir('done')}/${file}`);
      return ['handoff', 'drain', 'analysis'];
    },
    (office) => {
      const { disposition, check } = frontmatterOf(onlyFileIn(office, 'analysis/receipts'));
      assert.deepEqual([disposition, check], ['blocked', 'failed']);
    },
  ),
  handoff(
    'handoff done',
    async (lab) => {
      const address = await sent(lab);
      await lab.drained(address);
      await lab.run('handoff', 'approve', address, '--by-hand');
      put(lab.analysis, { 'out/mean.txt': '4.3\n' });
      return ['handoff', 'done', address];
    },
    (office) => {
      const { disposition, check } = frontmatterOf(onlyFileIn(office, 'analysis/receipts'));
      assert.deepEqual([disposition, check], ['done', 'passed']);
    },
  ),
  batch,
  slack,
];
