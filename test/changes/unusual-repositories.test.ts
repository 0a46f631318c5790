import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { formatSettings, remoteSettings } from '../../src/git/owner-settings.js';
import { openRepository } from '../../src/git/repository.js';
import { sh } from '../runners/scene.js';
import { temporaryDirectory } from '../support/office.js';
import { command, commit, type Scene } from './scene.js';
import { delegates, fails, merges, sceneWithManager, succeeds, wholeJob } from './unusual.js';

/** Makes the repository that `script` leaves at ../`name` the owner's. */
function ownedAt(scene: Scene, name: string, script: string, settings: object = {}) {
  const top = path.join(scene.repo, '..', name);
  scene.sh(`OWN='${top}'; ORIGIN=file://${scene.origin}; ${script}`);
  scene.configure({ path: top, ...settings });
  return top;
}

function withHome(scene: Scene, config: string) {
  const home = temporaryDirectory();
  fs.writeFileSync(path.join(home, '.gitconfig'), config);
  scene.office.env.HOME = home;
  return home;
}

const develop = 'git push -q origin main:develop; git -C ../origin.git symbolic-ref HEAD refs/heads/develop';

test.each([
  ['a shallow clone', `${commit('more')}; git push -q origin main; git clone -q --depth 1 $ORIGIN $OWN`, 'main', {}],
  ['a bare clone', 'git clone -q --bare $ORIGIN $OWN', 'main', {}],
  [
    'a clone with no origin/HEAD',
    `git clone -q $ORIGIN $OWN; git -C $OWN remote set-head origin -d; ${develop}`,
    'develop',
    {},
  ],
  ['a clone with a stale origin/HEAD', `git clone -q $ORIGIN $OWN; ${develop}`, 'develop', {}],
  [
    'a clone of a single, other branch',
    `git clone -q --single-branch $ORIGIN $OWN; ${develop}`,
    'develop',
    { base: 'origin/develop' },
  ],
])("from %s, work lands on origin's base as it moves", async (_, script, base, settings) => {
  const scene = sceneWithManager().addOrigin();
  ownedAt(scene, 'own', script, settings);
  expect((await scene.office.json('check')).findings).toEqual([]);
  await wholeJob(scene, () => scene.push(commit('hotfix')));
  expect(sh(scene.origin, `git show ${base}:one ${base}:two ${base}:hotfix; git fsck --no-dangling`)).toBe(
    'one\ntwo\nhotfix',
  );
});

test.each([
  ['a linked worktree', 'own', 'git worktree add -q $OWN'],
  ['a bare repository', 'own.git', 'git clone -q --bare . $OWN; git -C $OWN remote remove origin'],
  ['SHA-256', 'own', `git init -qb main --object-format=sha256 $OWN; cd $OWN; ${commit('a')}`],
  ['a path with spaces and Japanese', '私の 作業/ア プリ', `git init -qb main "$OWN"; cd "$OWN"; ${commit('あ')}`],
  ['an empty origin', 'app', 'git init -q --bare ../origin.git; git remote add origin $ORIGIN'],
])('with %s, work lands on the local base', async (_, name, script) => {
  const scene = sceneWithManager();
  const top = ownedAt(scene, name, script);
  await wholeJob(scene);
  expect(sh(top, 'git show main:one main:two')).toBe('one\ntwo');
  expect(scene.sh('git status -s')).toBe('');
});

test('work lands from a shallow clone that the owner has fetched anew, leaving a gap in its history', async () => {
  const scene = sceneWithManager().addOrigin();
  const top = ownedAt(scene, 'own', 'git clone -q --depth 1 $ORIGIN $OWN');
  await wholeJob(scene, () => {
    scene.push(`${commit('web/a', '2')}; ${commit('web/a', '3')}`);
    sh(top, 'git fetch -q --depth 1');
  });
  expect(sh(scene.origin, 'git show main:one main:two main:web/a')).toBe('one\ntwo\n3');
});

test('work starts from a tag, and merge says that nothing can land on one', async () => {
  const scene = sceneWithManager({ base: 'v1' });
  scene.sh(`git tag -am v1 v1; ${commit('later')}`);
  const { id } = await succeeds(scene, 'Fix', `test ! -e later; git describe; ${commit('a')}`, 'false');
  const { code, stdout, stderr } = await scene.office.try('merge', id);
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('is not a branch')]);
});

test('two folders of one repository give one change, with the install and verify of each', async () => {
  const scene = sceneWithManager();
  scene.sh(`mkdir api; ${commit('api/a')}`);
  const folder = (name: string) => ({
    path: `${scene.repo}/${name}`,
    install: `mkdir node_modules; echo ${name} > node_modules/name`,
    verify: `echo $(cat node_modules/name) $(ls ../*/new) $PWD >> ${scene.office.path('checks')}`,
  });
  scene.configure(folder('web'), { api: folder('api') });
  const both = `[ $INTRAY_ROUND != 1 ] || for repo in app api; do intray delegate dev "In $repo" --repo $repo --body '$ touch new'; done`;
  scene.office.role('pm', command(both, { repo: 'app', delegates_to: ['dev'] }));
  const id = await delegates(scene, 'Both');
  expect(await scene.states()).toEqual(['ready']);
  scene.office.write('checks', '');
  await merges(scene, id);
  expect(scene.office.lines('checks').sort()).toEqual(
    ['api', 'web'].map((name) => expect.stringMatching(`^${name} ../api/new ../web/new .*/landing/app/${name}$`)),
  );
  expect(scene.sh('git rev-list --count --first-parent main; ls */new')).toBe('3\napi/new\nweb/new');
});

test('line endings and merge drivers are those of the repository', async () => {
  const scene = sceneWithManager();
  scene.sh(`echo 'log merge=union' > .gitattributes; git add .; ${commit('log')}; git config core.autocrlf true`);
  const add = (line: string) => `test $(wc -c < log) = 5; printf '${line}\\r\\n' >> log`;
  const tasks = [await succeeds(scene, 'A', add('a'), 'false'), await succeeds(scene, 'B', add('b'), 'false')];
  for (const { id } of tasks) await merges(scene, id);
  expect(scene.sh('git show main:log')).toBe('log\na\nb');
});

test("every commit has the identity that the owner's includeIf gives", async () => {
  const scene = sceneWithManager();
  scene.office.env = {};
  const home = withHome(
    scene,
    `[user]\nname=Home\nemail=home@example.com\n[includeIf "gitdir:${scene.repo}/"]\npath=work\n`,
  );
  fs.writeFileSync(path.join(home, 'work'), '[user]\nemail=work@example.com\n');
  await wholeJob(scene);
  expect(scene.sh("git log --min-parents=1 --format='%ae %ce' | sort -u")).toBe('work@example.com work@example.com');
});

const hook = (file: string) => `printf '#!/bin/sh\\necho Hooked >> $1\\n' > ${file}; chmod +x ${file}`;

test.each([
  ['copied', hook('.git/hooks/commit-msg')],
  ['linked', `${hook('msg')}; git add msg; git commit -qm hook; ln -s ../../msg .git/hooks/commit-msg`],
  [
    "Husky's",
    `mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; ${commit('.husky/a')}; ${hook('.husky/_/commit-msg')}; git config core.hooksPath .husky/_`,
  ],
])("a hook that is %s sees a run's commits, and intray's for it", async (_, script) => {
  const scene = sceneWithManager();
  scene.sh(script);
  for (const work of [commit('a'), 'touch b']) {
    const { id, report } = await succeeds(scene, 'Work', work, 'false');
    expect(scene.sh(`git log -1 --format=%B intray/${id}`)).toContain('Hooked');
    expect(report).not.toContain('set aside');
  }
});

test.each(['locally', 'on origin'])('odd global settings change nothing, landing %s', async (where) => {
  const scene = sceneWithManager({ verify: 'cat lib/v' });
  scene.sh(
    `git init -q ../lib; (cd ../lib; ${commit('v')}); git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm lib`,
  );
  if (where === 'on origin') scene.addOrigin();
  const settings = `diff.noprefix=true merge.ff=only status.showUntrackedFiles=no push.default=nothing pull.rebase=true
    safe.bareRepository=explicit rerere.enabled=true rerere.autoUpdate=true color.ui=always submodule.recurse=true
    diff.ignoreSubmodules=all log.showSignature=true log.showRoot=false fetch.prune=true`;
  withHome(scene, formatSettings(settings.split(/\s+/).map((setting) => setting.split('='))));
  const { id } = await succeeds(scene, 'Conflict', 'echo mine > one', 'echo both > one');
  expect(await scene.office.run('diff', id)).toContain('+++ b/one\n@@ -0,0 +1 @@\n+mine');
  await wholeJob(scene);
  expect((await scene.office.try('merge', id)).stdout).toContain('conflicts with main in `one`');
  await scene.office.drain();
  await merges(scene, id);
  expect(sh(where === 'locally' ? scene.repo : scene.origin, 'git show main:one main:two')).toBe('both\ntwo');
});

/** Gives the command that `check` and a task both print after `lead`. The task's role must not have been started. */
async function remedyOf(scene: Scene, cause: string, lead: string) {
  const ran = `touch ${scene.office.path('ran')}`;
  const [{ report }, { stdout }] = [await fails(scene, ran, ran), await scene.office.try('check')];
  const remedy = new RegExp(`${cause}.*${lead}(.*)`).exec(stdout)?.[1];
  expect(report).toContain(remedy);
  expect(fs.existsSync(scene.office.path('ran'))).toBe(false);
  return remedy;
}

test('a partial clone is refused, and its remedy works', async () => {
  const scene = sceneWithManager();
  scene.sh(commit('web/a', 'newer'));
  scene.addOrigin().sh('git -C ../origin.git config uploadpack.allowFilter true');
  ownedAt(scene, 'my own', 'git clone -q --filter=blob:none $ORIGIN "$OWN"');
  sh(scene.office.root, await remedyOf(scene, 'is a partial clone', 'Complete it with: '));
  await wholeJob(scene);
  expect(sh(scene.origin, 'git show main:one main:two')).toBe('one\ntwo');
});

test.skipIf(process.getuid?.() !== 0)("another user's repository is refused, and its remedy works", async () => {
  const scene = sceneWithManager();
  const home = withHome(scene, '');
  scene.sh('chown -R 12345 .');
  sh(
    scene.office.root,
    `export HOME=${home}; ${await remedyOf(scene, 'belongs to another user', 'If you trust it: ')}`,
  );
  await wholeJob(scene);
  expect(scene.sh('cat one two')).toBe('one\ntwo');
});

test('a command may push to origin', async () => {
  const scene = sceneWithManager().addOrigin();
  await succeeds(scene, 'Push', `${commit('a')}; git push -q origin HEAD:refs/heads/pushed`, 'false');
  expect(sh(scene.origin, 'git show pushed:a')).toBe('a');
});

test("with an agent's settings, git fetches from origin and pushes nowhere", async () => {
  const scene = sceneWithManager().addOrigin();
  const clone = temporaryDirectory();
  sh(clone, 'git init -q');
  fs.appendFileSync(`${clone}/.git/config`, formatSettings(remoteSettings(await openRepository(scene.repo), false)));
  sh(clone, `git fetch -q; git switch -qc work origin/main; ${commit('a')}`);
  for (const target of ['origin', scene.origin, scene.repo])
    expect(() => sh(clone, `git push ${target} work`)).toThrow('intray publishes your branch, so do not push');
});
