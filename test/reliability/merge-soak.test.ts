// Changes that collide go to main through daemons that are killed at random, while hotfixes land beside them.
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openOffice } from '../../src/main/library.js';
import { sh } from '../runners/scene.js';
import { intrayBin, start, until } from '../support/office.js';
import { figures, isTorture, seed, tasksIn } from './inspect.js';
import { traceProcesses } from './processes.js';
import { assertNothingLost, EDIT, homeOf, landings, officeWith } from './project.js';

const SIZE = isTorture ? { changes: 200, daemons: 3, kills: 100 } : { changes: 8, daemons: 2, kills: 6 };
const AT_ONCE = 6;
const STALLED_AFTER_MS = 100_000;
const REPOS = { app: { origin: true, land: 'auto' }, site: { merge: 'squash' } };

const kind = fc.constantFrom('own', 'own', 'own', 'list', 'step');
const request = fc.record({
  repo: fc.constantFrom('app', 'app', 'site'),
  kinds: fc.oneof(
    { arbitrary: fc.tuple(kind), weight: 5 },
    { arbitrary: fc.array(kind, { minLength: 2, maxLength: 3 }), weight: 1 },
  ),
  hotfix: fc.oneof({ arbitrary: fc.constant(''), weight: 7 }, { arbitrary: kind, weight: 1 }),
});
/** So that even the small form has each kind of trouble. */
const OPENING = [
  { repo: 'app', kinds: ['step'], hotfix: '' },
  { repo: 'app', kinds: ['step'], hotfix: '' },
  { repo: 'site', kinds: ['list', 'list'], hotfix: '' },
  { repo: 'site', kinds: ['list'], hotfix: 'list' },
];
const blow = fc.record({ at: fc.nat(SIZE.daemons - 1), ms: fc.nat(1000) });

test.runIf(process.platform === 'linux')(
  'each change lands once, green, and no work is lost',
  async () => {
    const office = officeWith(REPOS, { concurrency: 2 });
    const { node, processes } = traceProcesses(office.root);
    const launch = () => start([...node, intrayBin, 'up'], { cwd: office.root });
    const daemons = Array.from({ length: SIZE.daemons }, launch);
    const plan = [...OPENING, ...fc.sample(fc.noBias(request), { seed, numRuns: SIZE.changes - OPENING.length })];
    const blows = fc.sample(fc.noBias(blow), { seed, numRuns: SIZE.kills });
    const client = openOffice(office.root);
    const ids = { app: [], site: [] };
    const landed = () =>
      Object.keys(REPOS).reduce(
        (sum, repo) =>
          sum + Number(sh(homeOf(office, repo), 'git rev-list --count --first-parent --grep ^Intray-Request: main')),
        0,
      );
    const count = { added: 0, landed: 0, hotfixes: 0, decisions: 0 };
    const began = Date.now();
    sh(office.root, 'git clone -q app.git colleague');

    for (let movedAt = began; count.landed < SIZE.changes; await sleep(400)) {
      while (count.added < Math.min(SIZE.changes, count.landed + AT_ONCE)) {
        const { repo, kinds, hotfix } = plan[count.added];
        const title = `c${count.added++} ${kinds.join(' ')}`;
        ids[repo].push((await client.add({ role: kinds.length > 1 ? 'pm' : 'dev', title, repo })).id);
        if (hotfix) await pushHotfix(office.path('colleague'), `hotfix${count.hotfixes++}`, hotfix);
      }
      // Work and kills keep step, so that every kill meets a busy office.
      while (SIZE.kills - blows.length < (count.added / SIZE.changes) * SIZE.kills) {
        const { at, ms } = blows.shift();
        await until(() => daemons[at].output().includes('Up in') || daemons[at].child.exitCode !== null);
        await sleep(ms);
        expect(daemons[at].child.exitCode, daemons[at].output().slice(-2000)).toBeNull();
        daemons[at].child.kill('SIGKILL');
        daemons[at] = launch();
      }
      // The owner does only what they are asked to. Reading the report archives requests that may yet be sent back.
      for (const { code, task } of (await client.report()).notices) {
        if (code !== 'change.ready') continue;
        await client.merge({ id: task }).then(() => count.decisions++, unlessAtWork);
      }
      const now = landed();
      if (now > count.landed) {
        // A red main would stall all that follows, so it is looked for at once.
        for (const repo of Object.keys(REPOS)) landings(office, repo, now - count.landed);
        [count.landed, movedAt] = [now, Date.now()];
      }
      if (Date.now() - movedAt > STALLED_AFTER_MS)
        expect.fail(
          `Stalled:\n${await office.run('status')}\n${await office.run('changes')}\n${await office.run('ls')}`,
        );
    }
    const seconds = Math.round((Date.now() - began) / 1000);
    await expect.poll(() => client.changes()).toEqual([]);

    // Most calls of git are too brief to outlive anything, so the last kills meet one that hangs.
    sh(office.path('app'), 'git config remote.origin.uploadpack "sleep 600 #"');
    const { id: last } = await client.add({ role: 'dev', title: 'last own', repo: 'app' });
    await until(() => processes().some(({ command }) => command.startsWith('sleep 600')));
    for (const { child } of daemons) child.kill('SIGKILL');
    await expect
      .poll(processes, { timeout: 15_000, interval: 100, message: 'Processes outlive their daemon' })
      .toEqual([]);

    let commits = 0;
    for (const repo of Object.keys(REPOS)) {
      expect(
        landings(office, repo)
          .map(({ request }) => request)
          .sort(),
      ).toEqual(ids[repo].sort());
      commits += assertNothingLost(office, repo);
    }
    expect(sh(homeOf(office, 'app'), 'git rev-list --count --first-parent --grep ^hotfix main')).toBe(
      `${count.hotfixes}`,
    );
    const tasks = tasksIn(office.root).filter(({ keys }) => keys.id !== last);
    expect(tasks.filter(({ keys }) => keys.outcome !== 'succeeded')).toEqual([]);

    const texts = tasks.map(({ text }) => text).join('');
    const [conflicts, red] = [/\)\. It conflicts with main/g, /\)\. Merged with main, it does not pass/g].map(
      (pattern) => texts.match(pattern)?.length ?? 0,
    );
    const reruns = (await client.events({ limit: 1_000_000 })).filter(({ type }) => type === 'interrupted').length;
    client.close();
    figures(
      `merge soak: ${SIZE.changes} changes of ${tasks.length} tasks and ${commits} commits, ${count.hotfixes} hotfixes, ${count.decisions} merges by hand; ` +
        `${SIZE.daemons} daemons, ${SIZE.kills} kills, ${reruns} runs interrupted; sent back for ${conflicts} conflicts and ${red} red checks; ${seconds} s`,
    );
    expect(conflicts + red, 'Nothing collided').toBeGreaterThan(0);
    if (isTorture) expect(Math.min(conflicts, red, reruns)).toBeGreaterThan(0);
  },
  isTorture ? undefined : 300_000,
);

/** Made on main as it now is, so it is green. */
function pushHotfix(clone: string, name: string, kind: string) {
  return until(
    () =>
      sh(
        clone,
        `git fetch -q; git reset -q --hard origin/main; name=${name} kind=${kind}; ${EDIT}
        touch ${name}; git add .; git commit -qm ${name}; git push -q && echo pushed || true`,
      ) === 'pushed',
  );
}

/** A notice may be read after its change has been decided and sent back. */
function unlessAtWork(error: Error) {
  if (!error.message.includes('still being worked on')) throw error;
}
