// Real files, behind calls that answer as a network filesystem can.
import fs from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { distrustCaches } from '../../src/sys/network/caches.js';
import { exists, stat } from '../../src/sys/read.js';
import { move, moveIfFree, writeDurably } from '../../src/sys/write.js';
import { temporaryDirectory } from '../support/office.js';

afterEach(() => vi.restoreAllMocks());

function sharedFolder(files: Record<string, string>) {
  const root = temporaryDirectory();
  for (const directory of ['inbox', 'doing']) fs.mkdirSync(`${root}/${directory}`);
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(`${root}/${name}`, text);
  distrustCaches(`${root}/doing`);
  return (name: string) => `${root}/${name}`;
}

/** The next rename fails with `code`, after `meanwhile` has happened on the server. */
function failRename(code: string, meanwhile = fs.renameSync) {
  vi.spyOn(fs, 'renameSync').mockImplementationOnce((source, target) => {
    meanwhile(source, target);
    throw Object.assign(new Error(code), { code });
  });
}

test.each(['ENOENT', 'ESTALE', 'EEXIST', 'EIO'])(
  'a rename that happened counts, though it reports %s',
  async (code) => {
    const at = sharedFolder({ 'inbox/a': 'task' });
    failRename(code);
    expect(move(at('inbox/a'), at('doing/a'))).toBe(true);
    vi.restoreAllMocks();
    failRename(code);
    await writeDurably(at('doing/a'), 'new');
    expect(fs.readFileSync(at('doing/a'), 'utf8')).toBe('new');
  },
);

test('a rename that lost a race, or met the fence, does not count', () => {
  const at = sharedFolder({ 'inbox/a': 'task', draft: 'result', 'doing/b': 'old text' });
  failRename('ENOENT', (source) => fs.linkSync(source, at('doing/theirs')) ?? fs.unlinkSync(source));
  expect(move(at('inbox/a'), at('doing/ours'))).toBe(false);
  vi.restoreAllMocks();
  // The source is gone and the target exists, just as after a success.
  failRename('ENOENT', (source) => fs.unlinkSync(source));
  expect(move(at('draft'), at('doing/b'))).toBe(false);
});

test('an error from a rename that did nothing is passed on', () => {
  const at = sharedFolder({ 'inbox/a': 'task' });
  failRename('EIO', () => {});
  expect(() => move(at('inbox/a'), at('doing/a'))).toThrow('EIO');
});

test('a name that only the cache still knows is free, and a taken file that it knows has gone', () => {
  const at = sharedFolder({ 'doing/a': 'task' });
  const cached = fs.statSync(at('doing/a'));
  vi.spyOn(fs, 'lstatSync').mockReturnValue(cached);
  vi.spyOn(fs, 'statSync').mockReturnValue(cached);
  expect([exists(at('inbox/a')), exists(at('doing/a'))]).toEqual([false, true]);
  expect(moveIfFree(at('doing/a'), at('inbox/a'))).toBe('moved');
  expect(stat(at('doing/a'))).toBeUndefined();
});
