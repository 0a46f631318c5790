// The queue's own operations. Texts carry <<marks>>, so that anything lost or recorded twice shows in a summary.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { type Office, openOffice } from '../../../src/main/library.js';
import { formatIdentity, identityOf } from '../../../src/sys/processes/table.js';
import { TestOffice } from '../../support/office.js';
import { declareDead, drainHere, leftovers, tasksIn } from '../inspect.js';
import type { Scenario } from './matrix.js';

const REQUEST = '最初の行\nThe last line of the request.';
const RESULT = 'echo "<<result $$>>"';
const ROLES = {
  worker: RESULT,
  pair: { script: RESULT, concurrency: 2 },
  idle: 'true',
  person: {},
  flaky: { script: `mkdir failed-once && exit 1; ${RESULT}`, attempts: 4 },
  asker: `grep -q '<<answer>>' || exec intray ask 'Which?'; ${RESULT}`,
  pm: {
    delegates_to: ['worker'],
    script: `set -e
      [ "$INTRAY_ROUND" = 1 ] || { ${RESULT}; exit; }
      first=$(intray delegate worker first --body '${REQUEST}')
      intray delegate worker second --body '${REQUEST}' --after "$first"`,
  },
};

type Spec = {
  name: string;
  setUp?(office: TestOffice, client: Office): Promise<unknown>;
  args: string[];
  /** If the fault is for a command that a run calls. */
  command?: string;
  expected: string[];
  /** Also right if the command was not acknowledged. Without it, such a command is typed again. */
  otherwise?: string[];
  /** Also right if the task ran while the command stood still. */
  overtaken?: string[];
  check?(office: TestOffice, output: string): void;
};

const add = (client: Office, role: string, title = 'job', more = {}) =>
  client.add({ role, title, body: REQUEST, ...more });
const drained =
  (role: string, ...roles: string[]) =>
  async (office: TestOffice, client: Office) => {
    await add(client, role);
    await drainHere(office.root, roles);
  };
const TREE = [
  'first done succeeded result',
  'job done succeeded result result result',
  'second done succeeded result result',
];

/** Leaves the first task of inbox/ as a live daemon's run. */
async function running(office: TestOffice, client: Office) {
  await add(client, 'worker');
  office.write('_shared/.run/desks/1-living/identity', formatIdentity(identityOf(process.pid)));
  fs.mkdirSync(office.path('_shared/.run/desks/1-living/tmp'));
  const [{ path, file }] = tasksIn(office.root);
  fs.renameSync(path, `${office.dir('doing')}/${file.replace(/\.md$/, '@1-living.inbox.r000000001.md')}`);
}

/** Leaves the office as a manager's daemon does that is killed before a call. */
const killedAt = (point: string) => async (office: TestOffice, client: Office) => {
  await add(client, 'pm');
  const plan = { root: office.root, command: 'up', log: office.path('calls'), point, fault: 'kill before' };
  const env = {
    NODE_OPTIONS: `--require ${JSON.stringify(`${import.meta.dirname}/fault.cjs`)}`,
    FAULT_PLAN: JSON.stringify(plan),
  };
  assert.equal((await office.start(['up', '--drain', 'pm'], { env }).ended).signal, 'SIGKILL');
};

const specs: Spec[] = [
  {
    name: 'add',
    args: ['add', 'worker', 'job', '--body', REQUEST],
    expected: ['job done succeeded result'],
    otherwise: [],
  },
  {
    name: 'take and finish',
    setUp: async (office) => office.drop('dropped.md', `---\nassignee: worker\ntitle: job\n---\n${REQUEST}\n`),
    args: ['up', '--drain'],
    expected: ['job done succeeded result'],
  },
  {
    // Renames are then checked by inode, and names by listings.
    name: 'take and finish, with shared: true',
    async setUp(office, client) {
      office.write('_shared/COMPANY.md', '---\nshared: true\n---\n');
      await add(client, 'worker');
    },
    args: ['up', '--drain'],
    expected: ['job done succeeded result'],
  },
  {
    // The third starts beside another run, or another's recording.
    name: 'three tasks, two at a time',
    async setUp(_, client) {
      for (const title of ['a', 'b', 'c']) await add(client, 'pair', title);
    },
    args: ['up', '--drain'],
    expected: ['a', 'b', 'c'].map((title) => `${title} done succeeded result`),
  },
  {
    name: 'fail and run again',
    setUp: (_, client) => add(client, 'flaky'),
    args: ['up', '--drain'],
    expected: ['job done succeeded result'],
  },
  {
    name: 'retry',
    setUp: drained('worker'),
    args: ['retry', 'job'],
    expected: ['job done succeeded result result'],
    otherwise: ['job done succeeded result'],
  },
  {
    name: 'cancel a tree',
    setUp: drained('pm', 'pm'),
    args: ['cancel', 'job'],
    expected: ['first done cancelled', 'job done cancelled', 'second done cancelled'],
    otherwise: TREE,
  },
  {
    name: 'amend a running task',
    setUp: running,
    args: ['amend', 'job', '<<amendment>>'],
    expected: ['job done succeeded amendment result'],
    otherwise: ['job done succeeded result'],
    overtaken: ['job done succeeded amendment result result'],
  },
  {
    name: 'amend a task that was moved back by hand',
    async setUp(office, client) {
      await drained('worker')(office, client);
      const [{ path, file }] = tasksIn(office.root);
      fs.renameSync(path, `${office.dir('inbox')}/${file}`);
    },
    args: ['amend', 'job', '<<amendment>>'],
    expected: ['job done succeeded amendment result result'],
    otherwise: ['job done succeeded result result'],
    overtaken: ['job done succeeded amendment result result result'],
  },
  {
    name: "delegate: the manager's daemon",
    setUp: (_, client) => add(client, 'pm'),
    args: ['up', '--drain', 'pm'],
    expected: TREE,
  },
  {
    name: 'delegate: the command',
    setUp: (_, client) => add(client, 'pm'),
    args: ['up', '--drain', 'pm'],
    command: 'delegate',
    expected: TREE,
  },
  {
    name: 'answer',
    setUp: drained('asker'),
    args: ['answer', 'job', '<<answer>>'],
    expected: ['job done succeeded answer result'],
    otherwise: ['job waiting'],
  },
  {
    name: 'done by hand',
    async setUp(_, client) {
      await add(client, 'worker', 'next', { after: [(await add(client, 'person')).id] });
      await client.claim({ role: 'person' });
    },
    args: ['done', 'job', '<<result 0>>'],
    expected: ['job done succeeded result', 'next done succeeded result result'],
    otherwise: ['job doing', 'next waiting'],
  },
  {
    name: 'archive',
    setUp: drained('pm'),
    args: ['report'],
    expected: TREE.map((line) => line.replace('done', 'archive')),
    check: (_, output) => assert.match(output, /job[\s\S]*<<result/, 'It was archived and never reported.'),
  },
  {
    name: 'remember',
    setUp: async (office) => office.write('roles/worker/DOCS.md', '# Notes\n'),
    args: ['remember', '覚えておくこと', '--role', 'worker'],
    expected: [],
    check: (office) =>
      assert.match(office.read('roles/worker/DOCS.md'), /^# Notes\n(- 覚えておくこと <!-- \S+ -->\n){1,2}$/),
  },
  {
    name: 'recover a run that had delegated',
    setUp: killedAt('unlink _shared/.run/desks/DESK/tmp/TAKE.pid #1'),
    args: ['up', '--drain', 'idle'],
    expected: TREE,
  },
  {
    name: 'recover half-released subtasks',
    setUp: killedAt(
      'rename _shared/.state/runs/TAKE/ID__worker__second.md _shared/tasks/waiting/ID__worker__second.md #1',
    ),
    args: ['up', '--drain', 'idle'],
    expected: TREE,
  },
  {
    name: 'recover a run with messages',
    async setUp(office, client) {
      await running(office, client);
      await client.amend({ id: 'job', text: '<<amendment>>' });
      const [{ keys, file }] = tasksIn(office.root);
      const message = { id: '2999-01-01-000000-a', task: keys.id, name: file.split('@')[0], by: 'test' };
      const content = JSON.stringify({ ...message, event: { type: 'reassign', role: 'flaky' } });
      office.write(`_shared/.state/mail/${keys.id}.${message.id}.json`, content);
      declareDead(office.root);
    },
    args: ['up', '--drain', 'idle'],
    expected: ['job done succeeded amendment result'],
    check: (office) => assert.equal(tasksIn(office.root)[0].keys.assignee, 'flaky'),
  },
];

export const coreScenarios: Scenario[] = specs.map((spec) => ({
  name: spec.name,
  command: spec.command ?? spec.args[0],
  reads: /\/tasks\/.*\.md$|\/\.state\/(runs|mail)\//,
  falseDeaths: !spec.command,
  startUp: spec.name === 'take and finish',
  async prepare() {
    const template = new TestOffice(ROLES);
    const client = openOffice(template.root);
    await spec.setUp?.(template, client);
    client.close();
    return () => trialOf(spec, template);
  },
}));

function trialOf({ args, expected, otherwise, overtaken, check }: Spec, template: TestOffice) {
  const office = new TestOffice({});
  fs.cpSync(template.root, office.root, { recursive: true, preserveTimestamps: true });
  const recorded = new Set<string>();
  const alsoRight: (string | undefined)[] = [];
  const results = () => tasksIn(office.root).flatMap(({ text }) => text.match(/<<result \d+>>/g) ?? []);
  const recover = async () => {
    for (const result of results()) recorded.add(result);
    declareDead(office.root);
    await drainHere(office.root);
  };
  return {
    root: office.root,
    start: (env: Record<string, string>) => office.start(args, { env }),
    supplant() {
      alsoRight.push(overtaken?.join());
      return recover();
    },
    async verify({ code, stdout }) {
      await recover();
      // What a report could not read or file stays in done/ for the next one.
      const isOwed = args[0] === 'report' || (code !== 0 && !otherwise && args[0] !== 'up');
      const again = isOwed ? await office.run(...args) : '';
      const found = summaryOf(office);
      if (code !== 0 && stdout === '') alsoRight.push(otherwise?.join());
      if (!alsoRight.includes(found.join())) assert.deepEqual(found, expected);
      assert.deepEqual(
        [...recorded].filter((result) => !results().includes(result)),
        [],
        'A result was replaced.',
      );
      assert.deepEqual(leftovers(office.root), []);
      check?.(office, stdout + again);
    },
  };
}

function summaryOf(office: TestOffice) {
  const tasks = tasksIn(office.root);
  const subtasks = tasks.filter(({ keys }) => keys.parent).map(({ keys }) => keys.id);
  assert.deepEqual(
    tasks.flatMap(({ keys }) => keys.subtasks ?? []).sort(),
    subtasks.sort(),
    'A subtask is lost or an orphan.',
  );
  return tasks
    .map(({ state, keys, text, file }) => {
      assert(text.includes(REQUEST), `${file} is not whole.`);
      const marks = [...text.matchAll(/<<(\w+)/g)].map(([, mark]) => mark).sort();
      return [keys.title, state, keys.outcome, ...marks].filter(Boolean).join(' ');
    })
    .sort();
}
