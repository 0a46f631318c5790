// What the daemon reads in a checkout, it reads through no link.
import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { looseRef } from '../../src/git/git-directory.js';
import { collectLfs } from '../../src/git/lfs.js';
import { Mirror } from '../../src/git/mirror.js';
import { openRepository } from '../../src/git/repository.js';
import { makeRepo, sh } from '../runners/scene.js';
import { temporaryDirectory } from '../support/office.js';

test.each([
  ['cp', true],
  ['ln -s', false],
])('Git LFS content that is put there by %s', async (put, isTaken) => {
  const top = temporaryDirectory();
  const hash = createHash('sha256').update('private').digest('hex');
  const folder = `run/lfs/objects/${hash.slice(0, 2)}/${hash.slice(2, 4)}`;
  sh(top, `printf private > hidden; mkdir -p ${folder} mirror; ${put} ${top}/hidden ${folder}/${hash}`);
  const mirror = new Mirror(
    `${top}/mirror`,
    await openRepository(makeRepo(temporaryDirectory())),
    (work) => work(),
    {},
  );
  expect(await collectLfs(mirror, `${top}/run`, hash)).toBe(isTaken);
});

test('HEAD cannot name a file outside its git directory', () => {
  const top = temporaryDirectory();
  sh(
    top,
    `echo ${'a'.repeat(40)} > hidden; mkdir -p run/refs/heads; echo 'ref: refs/heads/../../../hidden' > run/HEAD`,
  );
  expect(looseRef(`${top}/run`, 'HEAD')).toBeUndefined();
});
