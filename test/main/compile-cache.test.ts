import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot, start, TestOffice, temporaryDirectory } from '../support/office.js';

/** A copy of the package, with no compiled code saved yet. */
function installed() {
  const [root, home, office] = [temporaryDirectory(), temporaryDirectory(), new TestOffice({ worker: 'true' })];
  for (const part of ['package.json', 'dist/bin', 'dist/cli'])
    fs.cpSync(path.join(projectRoot, part), path.join(root, part), { recursive: true });
  office.drop('a.md', '---\nassignee: worker\n---\nThe one task\n');
  const ls = async () => {
    const options = { cwd: office.root, env: { HOME: home } };
    const ended = await start([process.execPath, path.join(root, 'dist/bin/intray'), 'ls'], options).ended;
    expect(ended).toMatchObject({ code: 0, stdout: expect.stringContaining('The one task'), stderr: '' });
  };
  return { ls, home, own: path.join(root, 'dist/cache'), users: path.join(home, '.cache/intray') };
}

test('compiled code is saved once, and replaced when V8 rejects it', async () => {
  const { ls, own, users } = installed();
  await ls();
  const [name] = fs.readdirSync(own);
  const inode = () => fs.statSync(path.join(own, name)).ino;
  const first = inode();
  await ls();
  expect(inode()).toBe(first);

  fs.mkdirSync(users, { recursive: true });
  fs.writeFileSync(path.join(users, name), 'not code');
  await ls();
  expect([inode() === first, fs.readdirSync(users)]).toEqual([false, []]);
});

test("a package that cannot be written uses the user's cache, and clears old code from it", async () => {
  const { ls, own, users } = installed();
  fs.writeFileSync(own, '');
  fs.mkdirSync(users, { recursive: true });
  for (const name of ['old.bin', 'recent.bin', 'other.txt']) fs.writeFileSync(path.join(users, name), '');
  for (const name of ['old.bin', 'other.txt']) fs.utimesSync(path.join(users, name), 1000, 1000);
  await ls();
  expect(fs.readdirSync(users).sort()).toEqual(['other.txt', 'recent.bin', expect.stringMatching(/^run-.*-ls\.bin$/)]);
});

test('commands work where compiled code can be saved nowhere', async () => {
  const { ls, own, home } = installed();
  for (const file of [own, path.join(home, '.cache')]) fs.writeFileSync(file, '');
  await ls();
  expect(fs.readdirSync(home)).toEqual(['.cache']);
});
