// Command roles stand in for agents here: with "sandbox: on" they are confined in the same way.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { commit, obedient, Scene } from '../changes/scene.js';
import { makeRepo, sh } from '../runners/scene.js';
import { temporaryDirectory } from '../support/office.js';

function confined(settings: (secret: string) => object = () => ({}), role: object = {}) {
  const home = temporaryDirectory();
  const secret = path.join(home, 'secret');
  fs.writeFileSync(secret, 'private\n');
  const scene = new Scene(settings(secret), { dev: obedient({ repo: 'app', sandbox: 'on', attempts: 1, ...role }) });
  scene.office.env.HOME = home;
  return { scene, home, secret };
}

test("a confined run commits and lands, and sees neither the owner's repository nor the office", async () => {
  const { scene } = confined();
  const look = `test ! -e ${scene.repo}/web; test ! -e $INTRAY_OFFICE/repos.yaml; ! mkdir -p ${scene.repo}/.git/hooks`;
  const id = await scene.work('Work', `${look}; ${commit('a')}; touch b`);
  expect((await scene.task(id)).outcome).toBe('succeeded');
  await scene.office.run('merge', id);
  expect(scene.sh('ls')).toBe('a\nb\nweb');
});

test.each(['install', 'setup', 'verify'])('%s is confined, in the run and before landing', async (step) => {
  const { scene } = confined((secret) => ({ [step]: `echo "${step} sees: $(cat ${secret} 2>&-)$GH_TOKEN$OTHER."` }), {
    env: ['GH_TOKEN'],
  });
  Object.assign(scene.office.env, { GH_TOKEN: 'forge', OTHER: 'other' });
  const id = await scene.work('Work', commit('a'));
  await scene.office.run('merge', id);
  const seen = (await scene.office.run('logs', id)).match(new RegExp(`^${step} sees: .*`, 'gm'));
  expect(seen.length).toBeGreaterThanOrEqual(2);
  expect(new Set(seen)).toEqual(new Set([`${step} sees: .`]));
});

test("the checks of an unconfined role's run are confined once the branch has a confined role's code", async () => {
  const { scene } = confined((secret) => ({ verify: `cat ${secret} || true` }));
  scene.office.role('free', obedient({ repo: 'app' }));
  const seenBy = async (...options: string[]) => {
    const id = await scene.office.add('free', 'More', '--body', `$ ${commit('b')}`, ...options);
    await scene.office.drain();
    return [(await scene.office.run('logs', id)).includes('private'), (await scene.task(id)).checkout];
  };
  const first = await scene.task(await scene.work('Work', commit('a')));
  expect((await seenBy('--continues', first.id))[0]).toBe(false);
  const [isSeen, checkout] = await seenBy();
  expect([isSeen, checkout === first.checkout]).toEqual([true, false]);
});

test.each([
  [
    'a filter',
    (touch: string) => `git config filter.x.clean '${touch}; cat'; echo '* filter=x' > .git/info/attributes`,
  ],
  [
    'a hook',
    (touch: string) =>
      `mkdir -p .git/hooks; printf '#!/bin/sh\\n${touch}; true' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`,
  ],
  [
    "a nested repository's monitor",
    (touch: string) =>
      `git init -q in; (cd in; ${commit('x')}; git config core.fsmonitor '${touch}'); git add in 2>&-; git commit -qm in`,
  ],
])('%s that a run sets up does not run outside its sandbox', async (_, setUp) => {
  const { scene, home } = confined();
  await scene.work('Work', `${setUp(`touch ${home}/ran`)}; echo 1 > left`);
  await scene.work('Next', 'true');
  expect(fs.existsSync(path.join(home, 'ran'))).toBe(false);
});

test.each([
  ['a tracked folder', (home: string) => `rm -r web; ln -s ${home} web; intray fail Stuck || exit 1`],
  ['its .git', (home: string) => `rm -rf .git; ln -s ${home} .git`],
  ['its excludes', (home: string) => `rm -r .git/info; ln -s ${home} .git/info; touch new`],
  ['its HEAD, as a named pipe', () => 'rm .git/HEAD; mkfifo .git/HEAD'],
])('a link in the place of %s leads the daemon nowhere', async (_, plant) => {
  const { scene, home } = confined(() => ({ verify: 'touch checked' }));
  for (const name of ['a', 'index', 'my.lock', 'exclude']) fs.writeFileSync(path.join(home, name), 'mine');
  const before = sh(home, 'ls -A; cat *');
  const id = await scene.work('Work', plant(home));
  const { checkout } = await scene.task(id);
  // As pruning does, once the task has ended.
  fs.writeFileSync(
    path.join(checkout, '../../.1/state.json'),
    JSON.stringify({
      ...JSON.parse(fs.readFileSync(path.join(checkout, '../../.1/state.json'), 'utf8')),
      branch: undefined,
    }),
  );
  expect(await scene.task(await scene.work('Next', 'cat web/a'))).toMatchObject({ outcome: 'succeeded', checkout });
  expect(sh(home, 'ls -A; cat *')).toBe(before);
});

test("a run cannot have the daemon fetch a hidden repository's commit for it", async () => {
  const { scene } = confined();
  const other = makeRepo(temporaryDirectory());
  const hidden = sh(other, `${commit('hidden')}; git rev-parse HEAD`);
  await scene.work(
    'Work',
    `echo ${other}/.git/objects >> .git/objects/info/alternates; echo ${hidden} > .git/$(git symbolic-ref HEAD) || echo ${hidden} > .git/HEAD`,
  );
  expect(() => sh(scene.office.path('work/_mirrors/app.git'), `git cat-file -e ${hidden}`)).toThrow();
});

test('siblings can be read and not written', async () => {
  const { scene } = confined();
  scene.sh('mkdir ../library ../unlisted; echo 平均 | tee ../library/data ../unlisted/data');
  scene.configure({ depends_on: ['library'] }, { library: { path: `${scene.repo}/../library` } });
  const task = await scene.task(
    await scene.work('Read', `cat ../library/data; test ! -e ${scene.repo}/../unlisted; touch ../library/new`),
  );
  expect(task.report).toMatch(/Read-only file system[\s\S]*平均/);
});

test("the owner's global excludes hold inside", async () => {
  const { scene, home } = confined();
  sh(home, 'mkdir -p .config/git; echo "*.tmp" > .config/git/ignore');
  const id = await scene.work('Work', 'touch a scratch.tmp');
  expect(scene.sh(`git diff --name-only main intray/${id}`)).toBe('a');
});

test('a committed link in the place of .husky leads the daemon nowhere', async () => {
  const { scene, home } = confined();
  scene.sh('mkdir -p .husky/_; echo "*" > .husky/_/.gitignore');
  const id = await scene.work('Work', `ln -s ${home} .husky; git add .husky; git commit -qm link`);
  await scene.office.run('merge', id).catch(() => undefined);
  expect(fs.readdirSync(home)).not.toContain('_');
});
