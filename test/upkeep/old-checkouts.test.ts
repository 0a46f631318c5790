import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { acquireLease } from '../../src/queue/lease.js';
import { Slot } from '../../src/run/checkouts/pool.js';
import { DAY } from '../../src/sys/clock.js';
import { list } from '../../src/sys/read.js';
import { commit, Scene } from '../changes/scene.js';
import { until } from '../support/office.js';
import { pruneAfter, workplaceOf } from './later.js';

const pool = ({ office }) => list(office.path('work/_checkouts/app')).sort();
const slotOf = ({ office }) => new Slot(office.path('work/_checkouts/app'), '1');
const asides = ({ office }) => list(office.path('work/_set-aside')).map((name) => office.path('work/_set-aside', name));
const told = async ({ office }) =>
  (await office.json('events')).filter(({ type }) => type === 'set aside').map(({ detail }) => detail);

test('idle checkouts go after 14 days, but not a leased one or those of another machine, and work goes on', async () => {
  const scene = new Scene({ install: 'mkdir -p node_modules/a/b; touch node_modules/a/b/c; chmod 500 node_modules/a' });
  const { office } = scene;
  await office.run('merge', await scene.work('Add a', commit('a')));
  office.write('work/_checkouts/app/abcdef-1/app/file', 'theirs');
  await pruneAfter(scene, 13);
  expect(pool(scene)).toEqual(['.1', '.landing', '1', 'abcdef-1', 'landing']);
  const lease = await acquireLease(workplaceOf(office).queue, slotOf(scene).leaseName);
  await pruneAfter(scene, 15);
  expect(pool(scene)).toEqual(['.1', '1', 'abcdef-1']);
  lease.release();
  expect(await pruneAfter(scene, 15)).toBe('1 checkout');
  expect([pool(scene), asides(scene), list(office.path('work/_trash'))]).toEqual([['abcdef-1'], [], []]);
  await office.run('merge', await scene.work('Add b', `test -e a; ${commit('b')}`));
  expect(scene.sh('cat a b')).toBe('a\nb');
  scene.sh(`chmod -R u+w ${office.path('work')}`);
});

test("what a person left in an idle checkout is set aside, and goes 30 days later without a link's target", async () => {
  const scene = new Scene();
  const { checkout } = await scene.task(await scene.work('Add a', commit('a')));
  fs.writeFileSync(`${checkout}/notes`, 'mine');
  fs.symlinkSync(scene.repo, `${checkout}/link`);
  await pruneAfter(scene, 15);
  await pruneAfter(scene, 29);
  expect([pool(scene), fs.readFileSync(`${asides(scene)}/notes`, 'utf8')]).toEqual([[], 'mine']);
  expect(await pruneAfter(scene, 31)).toBe('1 set-aside folder');
  expect([asides(scene), scene.sh('git status -s; git log --format=%s')]).toEqual([[], 'first']);
});

test("a live task's unfinished work stays; 7 days after its end, even a killed run's commits are saved", async () => {
  const scene = new Scene();
  const { office } = scene;
  const id = await scene.ask('Add a', `${commit('a')}; echo half > draft; echo > ${office.path('there')}; gate never`);
  const daemon = await office.up();
  await until(() => office.read('there'));
  daemon.child.kill('SIGKILL');
  await daemon.ended;
  await office.run('pause');
  await office.try('up', '--drain');
  const draft = path.join(slotOf(scene).directory, path.basename(scene.repo), 'draft');
  await pruneAfter(scene, 1000);
  // The days count from the task's end, and not from its last run.
  fs.utimesSync(slotOf(scene).stateFile, 0, 0);
  await office.run('cancel', id);
  await pruneAfter(scene, 6);
  expect([fs.existsSync(draft), scene.sh('git branch --list "intray/*"')]).toEqual([true, '']);

  await pruneAfter(scene, 8);
  const [aside] = asides(scene);
  expect([fs.readFileSync(`${aside}/draft`, 'utf8'), scene.sh(`git show intray/${id}:a`)]).toEqual(['half\n', 'a']);
  expect(await told(scene)).toEqual([`What it left is in ${aside}. Its commits are on intray/${id}`]);
  expect([slotOf(scene).state.branch, await scene.states()]).toEqual([undefined, ['cancelled']]);
});

test('a checkout stays for as long as the conversation that needs it is live', async () => {
  const scene = new Scene();
  await scene.work('Add a', commit('a'));
  const id = await scene.ask('Talk', 'true');
  slotOf(scene).save({ conversationOf: id });
  expect(await pruneAfter(scene, 1000)).toBe('');
  await scene.office.run('cancel', id);
  expect(await pruneAfter(scene, 15)).toBe('1 checkout');
});

test('the pool of a repository that left repos.yaml goes, and its unfinished work is set aside', async () => {
  const scene = new Scene();
  const { office } = scene;
  await scene.work('Fail', 'echo half > draft; false', 'false');
  await scene.work('Add a', commit('a'));
  office.write('repos.yaml', 'repos: [');
  expect(await pruneAfter(scene, 15)).toBe('');
  office.write('repos.yaml', 'repos: {}');
  expect(await pruneAfter(scene, 15)).toBe('2 checkouts');
  const [aside, ...others] = asides(scene);
  expect([list(office.path('work/_checkouts')), others]).toEqual([[], []]);
  expect(fs.readFileSync(`${aside}/1/${path.basename(scene.repo)}/draft`, 'utf8')).toBe('half\n');
  expect(await told(scene)).toEqual([`Its whole checkout is in ${aside}`]);
});

test("a daemon prunes by COMPANY.md and the trusted time, and finishes a killed pruning's deletions", async () => {
  const scene = new Scene();
  const { office } = scene;
  await scene.work('Add a', commit('a'));
  office.write('_shared/COMPANY.md', '---\nkeep: {checkouts: 1d}\n---\n');
  office.write('work/_trash/left/file', '');
  fs.utimesSync(slotOf(scene).stateFile, new Date(), new Date(Date.now() - 2 * DAY));
  const drainWithClockSeen = async (time) => {
    office.write('_shared/.state/clock.json', JSON.stringify({ older: time, newer: time }));
    fs.rmSync(office.path('_shared/.run/work-pruned'), { force: true });
    await office.drain();
    return [pool(scene), list(office.path('work/_trash'))];
  };
  expect(await drainWithClockSeen(Date.now() - 365 * DAY)).toEqual([['.1', '1'], []]);
  expect(await drainWithClockSeen(Date.now())).toEqual([[], []]);
});

test('doctor counts what takes room', async () => {
  const scene = new Scene({ install: 'mkdir node_modules; head -c 3000000 /dev/urandom > node_modules/big' });
  await scene.office.run('merge', await scene.work('Add a', commit('a')));
  const { findings } = JSON.parse((await scene.office.try('doctor', '--json')).stdout);
  expect(findings.filter(({ area }) => area === 'work').map(({ text }) => text)).toEqual([
    expect.stringMatching(/^2 checkouts in work\/_checkouts: [56](\.\d+)? ?M/),
    expect.stringMatching(/^0 set-aside folders/),
    expect.stringMatching(/^1 mirror .* ?K/i),
    'Merged branches that wait to be pruned: 1',
  ]);
});
