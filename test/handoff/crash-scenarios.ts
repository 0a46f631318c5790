// Handoffs in the crash matrix.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tasksIn } from '../reliability/inspect.js';
import type { Scenario } from '../reliability/matrix/matrix.js';
import { frontmatterOf, TestOffice } from '../support/office.js';
import { Lab, put } from './lab.js';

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
const FOLDER = 'state/cross-repo-handoffs';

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
  const files = fs.readdirSync(office.path(FOLDER, folder)).filter((file) => file.endsWith('.md'));
  assert.equal(files.length, 1);
  return office.read(`${FOLDER}/${folder}/${files[0]}`);
}

async function sent(lab: Lab) {
  lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
  return (await lab.run(...SEND, '--to', 'analysis')).trim();
}

export const scenarios: Scenario[] = [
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
];

export const onceFailed = { 'handoff drain': /^ENOSPC at mkdir \S+\/tree #1/ };
