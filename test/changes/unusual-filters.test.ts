import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sh } from '../runners/scene.js';
import { temporaryDirectory } from '../support/office.js';
import { commit, type Scene } from './scene.js';
import { delegates, fails, merges, sceneWithManager, succeeds } from './unusual.js';

const trackLfs = `git lfs install --local; git lfs track '*.bin'; git add .; ${commit('old.bin', 'old')}`;
const hasContent = 'test "$(cat old.bin)" = old; ! grep -q ^oid *.bin';

function withLfs() {
  const scene = sceneWithManager({ verify: hasContent });
  scene.sh(trackLfs);
  return scene;
}

test('Git LFS content is real in checkouts, and reaches the owner with a branch and a merge', async () => {
  const scene = withLfs();
  const { id } = await succeeds(scene, 'Add', `${hasContent}; ${commit('a.bin', 'draft')}; echo new > a.bin`, 'false');
  expect(scene.sh(`git cat-file --filters intray/${id}^:a.bin; git show intray/${id}:a.bin`)).toMatch(
    /^draft\nversion/,
  );
  const parts = await delegates(scene, 'test ! -e a.bin; echo b > b.bin', 'grep -x b b.bin; echo c > c.bin');
  for (const one of [id, parts]) await merges(scene, one);
  expect(scene.sh('cat a.bin b.bin c.bin; git status -s')).toBe('new\nb\nc');
});

test('Git LFS content comes from origin and goes to it, also where its use has just begun', async () => {
  const scene = sceneWithManager().addOrigin();
  const early = await succeeds(scene, 'Early', commit('a'));
  scene.push(trackLfs);
  scene.configure({ verify: hasContent });
  await merges(scene, early.id);
  const { id } = await succeeds(scene, 'Add', commit('new.bin', 'new'), 'false');
  scene.push(`git lfs install --local; ${commit('theirs.bin', 'theirs')}`);
  await merges(scene, id);
  const clone = `git clone -q ${scene.origin} .; git lfs install --local >&2; git lfs pull; cat new.bin theirs.bin`;
  expect(sh(temporaryDirectory(), clone)).toBe('new\ntheirs');
});

test('Git LFS content that does not match its hash is taken from neither a run nor the owner', async () => {
  const scene = withLfs();
  const damage = (text: string) => `echo bad > $(find .git/lfs/objects -name $(echo ${text} | sha256sum | cut -c-64))`;
  const { text } = await fails(scene, `${commit('a.bin', 'new')}; ${damage('new')}`);
  expect(text).toContain('The Git LFS content of `a.bin` is missing or damaged');
  scene.sh(`${commit('b.bin', 'own')}; ${damage('own')}`);
  expect((await fails(scene, 'true')).text).toMatch(/content of b.bin at \w+ is missing or damaged/);
  expect(sh(scene.office.root, 'cat $(find work/_mirrors/app.git/lfs -type f)')).toBe('old');
});

test('without git-lfs, check and a task say so, and nothing runs', async () => {
  const scene = withLfs();
  const bin = temporaryDirectory();
  sh(bin, `ln -s /usr/bin/* .; ln -sf ${process.execPath} node; rm -f git-lfs`);
  scene.office.env.PATH = bin;
  const ran = `touch ${scene.office.path('ran')}`;
  for (const said of [(await scene.office.try('check')).stdout, (await fails(scene, ran, ran)).text])
    expect(said).toMatch(/keeps files in Git LFS, but git-lfs is not on the PATH. Install/);
  expect(fs.existsSync(scene.office.path('ran'))).toBe(false);
});

function withSecrets(setUp = 'git-crypt init 2>&1', filter = 'git-crypt') {
  const scene = sceneWithManager();
  scene.sh(
    `${setUp}; echo '*.key filter=${filter} diff=${filter}' > web/.gitattributes; git add .; ${commit('web/a.key', 'old')}`,
  );
  return scene;
}

const isStored = (scene: Scene) =>
  [scene.repo, scene.office.path('work/_mirrors/app.git')].some((where) =>
    sh(where, 'git --git-dir $(ls -d .git || echo .) cat-file --batch-all-objects --batch').includes('hunter2'),
  );

test('with git-crypt, other files are worked on and merged, and a secret can be moved', async () => {
  const scene = withSecrets();
  const { id } = await succeeds(scene, 'Move', 'git log -p; git mv web/a.key web/b.key; git commit -qm move', 'false');
  const parts = await delegates(scene, 'echo b > b');
  scene.sh(commit('web/c.key', 'hunter2'));
  const merged = await succeeds(scene, 'Follow', 'git merge -q main', 'false', '--continues', id);
  for (const one of [merged.id, parts]) await merges(scene, one);
  expect([scene.sh('cat web/b.key web/c.key b'), isStored(scene)]).toEqual(['old\nhunter2\nb', false]);
});

const secret = commit('web/b.key', 'hunter2');

test.each([
  ['left uncommitted', 'echo hunter2 > web/b.key'],
  ['added to the ciphertext', 'echo hunter2 >> web/a.key; git commit -qam more'],
  ['deleted by a later commit', `${secret}; git rm -q web/b.key; git commit -qm gone`],
  ['committed without its attribute', `git rm -q web/.gitattributes; git commit -qm plain; ${secret}`],
  [
    'added by a merge',
    `git switch -qc side; ${commit('a')}; git switch -q -; git merge --no-ff --no-commit side; ${secret}`,
  ],
  ['committed by a run that fails', `${secret}; false`],
])('a secret that is %s gets no further than the checkout', async (_, script) => {
  const scene = withSecrets();
  const { text } = await fails(scene, script);
  expect(text).toMatch(/`web\/[ab].key` must go through git's filter `git-crypt`, which this checkout lacks/);
  expect(isStored(scene)).toBe(false);
});

test('the remedy for a refused commit works when typed', async () => {
  const scene = withSecrets();
  const remedy = `git reset ${scene.sh('git rev-parse --short=10 main')}`;
  const script = `${secret}; ${commit('a')}`;
  expect((await fails(scene, script)).text).toContain(remedy);
  await merges(scene, (await succeeds(scene, 'Mended', script, `${remedy}; rm web/b.key`)).id);
  expect([scene.sh('cat a'), isStored(scene)]).toEqual(['a', false]);
});

const rot13 = 'tr a-z n-za-m';

test.each([
  ['is not set up', 'true', false],
  [
    "needs the owner's .git",
    `echo '${rot13}' > .git/rot; for s in clean smudge; do git config filter.x.$s 'sh .git/rot'; done; git config filter.x.required true`,
    false,
  ],
  ['fails without a word', `echo '${rot13}' > rot.pdf; git config filter.x.clean 'sh rot.pdf'`, false],
  ['works', `for s in clean smudge; do git config filter.x.$s '${rot13}'; done`, true],
])('a filter that %s lets no plain text through', async (_, setUp, works) => {
  const scene = withSecrets(setUp, 'x');
  const { outcome, text } = await scene.task(await scene.work('Secret', secret));
  expect([outcome, text.includes("git's filter `x`"), isStored(scene)]).toEqual([
    works ? 'succeeded' : 'failed',
    !works,
    false,
  ]);
});

test('a file does not land as plain text where the base has since asked for a filter', async () => {
  const scene = withSecrets();
  const { id } = await succeeds(scene, 'Token', commit('token'));
  scene.sh(commit('.gitattributes', 'token filter=git-crypt'));
  expect((await scene.office.try('merge', id)).stdout).toContain('It has `token` as plain text');
  scene.sh(
    `git switch -q intray/${id}; git merge -q main; git add --renormalize token; git commit -qm anew; git switch -q -`,
  );
  await scene.office.drain();
  await merges(scene, id);
  expect(scene.sh('cat token; git show main:token')).toMatch(/^token\n\0GITCRYPT/);
});
