// Work in a repository, from its checkout to main.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { type Office, openOffice } from '../../../src/main/library.js';
import { sh } from '../../runners/scene.js';
import { type Ended, TestOffice } from '../../support/office.js';
import { declareDead, drainHere, leftovers, tasksIn } from '../inspect.js';
import { assertNothingLost, EDIT, landings, officeWith, type RepoSpec } from '../project.js';
import type { Call, Case, Fault, Scenario } from './matrix.js';

type Spec = {
  name: string;
  repo?: RepoSpec;
  setUp(office: TestOffice, client: Office): Promise<unknown>;
  args: string[];
  /** The calls before the first that matches are left to another scenario, which makes them too. */
  from?: RegExp;
  ends: 'ready' | 'merged';
  timesSentBack?: number;
};

/** A change is ready, and main has since had a hotfix of the given kind. */
const readyThen = (kind: string, hotfix: string) => async (office: TestOffice, client: Office) => {
  await client.add({ role: 'dev', title: `job ${kind}`, repo: 'app' });
  await drainHere(office.root);
  await client.report();
  const push = 'git remote | xargs -rI {} git push -q ../app.git main';
  sh(office.path('app'), `name=hotfix kind=${hotfix}; ${EDIT}; git add .; git commit -qm hotfix; ${push}`);
};

const specs: Spec[] = [
  {
    name: 'a task in a repository',
    setUp: (_, client) => client.add({ role: 'dev', title: 'job list', repo: 'app' }),
    args: ['up', '--drain'],
    ends: 'ready',
  },
  {
    name: 'join two subtasks',
    async setUp(office, client) {
      await client.add({ role: 'pm', title: 'job list step', repo: 'app' });
      await drainHere(office.root, ['pm']);
    },
    args: ['up', '--drain', 'dev'],
    from: /^git merge /,
    ends: 'ready',
  },
  ...[false, true].flatMap((origin) =>
    ['commit', 'squash'].map(
      (merge): Spec => ({
        name: `merge ${origin ? 'on origin' : 'locally'}, as a ${merge}`,
        repo: { origin, merge },
        setUp: readyThen('list', 'step'),
        args: ['merge', 'job'],
        from: merge === 'squash' ? /^git commit-tree / : undefined,
        ends: 'merged',
      }),
    ),
  ),
  {
    name: 'send back a red change',
    setUp: readyThen('step', 'step'),
    args: ['merge', 'job'],
    from: /^rename \S+ \S+\/changes\/\S+ #3/,
    ends: 'merged',
    timesSentBack: 1,
  },
  {
    name: 'resolve a conflict that was sent back',
    async setUp(office, client) {
      await readyThen('list', 'list')(office, client);
      await client.merge({ id: 'job' });
    },
    args: ['up', '--drain'],
    ends: 'ready',
    timesSentBack: 1,
  },
];

export const changeScenarios: Scenario[] = specs.map((spec) => ({
  name: spec.name,
  command: spec.args[0],
  cases: (calls) => casesAmong(calls.slice(spec.from ? indexOf(calls, spec.from) : 0)),
  async prepare() {
    const template = officeWith({ app: spec.repo ?? {} }, { concurrency: 2 });
    const client = openOffice(template.root);
    await spec.setUp(template, client).finally(() => client.close());
    return () => {
      const office = new TestOffice({});
      fs.cpSync(template.root, office.root, { recursive: true, preserveTimestamps: true });
      return {
        root: office.root,
        start: (env) => office.start(spec.args, { env }),
        verify: (ended) => recoverAndInspect(office, spec, ended),
      };
    };
  },
}));

function indexOf(calls: Call[], pattern: RegExp) {
  const index = calls.findIndex(({ point }) => pattern.test(point));
  assert(index >= 0, `No call matches ${pattern}.`);
  return index;
}

/**
 * A kill before and after each git that writes, and before the first of each kind that only reads. Of Node's own calls,
 * the renames by which a checkout, a change or a task moves on: the queue's scenarios have the steps around a rename.
 */
function casesAmong(calls: Call[]): Case[] {
  const faultsOf = ({ name, point, writes }: Call): Fault[] => {
    if (name === 'git') return writes ? ['kill before', 'kill after'] : ['kill before'];
    if (name !== 'rename' || !/ (work|\S+\/(changes|tasks))\//.test(point)) return [];
    return ['kill before', 'EIO'];
  };
  return calls.flatMap((call) => faultsOf(call).map((fault) => ({ point: call.point, fault })));
}

async function recoverAndInspect(office: TestOffice, { args, ends, timesSentBack = 0 }: Spec, { code }: Ended) {
  declareDead(office.root);
  await drainHere(office.root);
  const client = openOffice(office.root);
  try {
    // A merge that was not acknowledged is typed again, and new work needs a new decision.
    for (let tries = 0; args[0] === 'merge' && code !== 0 && tries <= timesSentBack; tries++)
      if ((await client.merge({ id: 'job' })).state === 'working') await drainHere(office.root);
    const tasks = tasksIn(office.root);
    const [{ keys, text }] = tasks.filter(({ keys }) => !keys.parent);
    assert.deepEqual(
      tasks.filter(({ keys }) => keys.outcome !== 'succeeded'),
      [],
    );
    assert.equal(
      text.match(/^## Amendment/gm)?.length ?? 0,
      timesSentBack,
      'It was not sent back as often as is right.',
    );
    const open = await client.changes();
    assert.deepEqual(
      open.map(({ state }) => state),
      ends === 'ready' ? ['ready'] : [],
      JSON.stringify(open),
    );
    assert.deepEqual(
      landings(office, 'app').map(({ request }) => request),
      ends === 'merged' ? [keys.id] : [],
    );
    if (ends === 'ready')
      assert(office.lines('passed').includes(open[0].commit), 'It is ready, and was never checked.');
    assertNothingLost(office, 'app', open[0]?.branch);
    assert.deepEqual(leftovers(office.root), []);
  } finally {
    client.close();
  }
}
