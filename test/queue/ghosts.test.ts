// Real files, behind a server that has tied a name to the file that a rewrite replaced.
import fs from 'node:fs';
import os from 'node:os';
import util from 'node:util';
import { afterEach, expect, test, vi } from 'vitest';
import { Workplace } from '../../src/org/workplace.js';
import { readEntries } from '../../src/queue/entry.js';
import { take, targetOf } from '../../src/queue/take.js';
import { distrustCaches } from '../../src/sys/caches.js';
import { hasCode, NO_ROOM } from '../../src/sys/errors.js';
import { withKeys } from '../../src/task/edit.js';
import { TestOffice } from '../support/office.js';

afterEach(() => vi.restoreAllMocks());

/** With the code that this Node gives it, which need not be its name. */
function systemError(name: 'ESTALE' | 'EDQUOT') {
  const errno = -os.constants.errno[name];
  return Object.assign(new Error(name), { errno, code: util.getSystemErrorName(errno) });
}

async function setUp() {
  const office = new TestOffice({ worker: 'true' });
  await office.add('worker', 'Job');
  const { queue, layout } = new Workplace(office.root);
  const desk = await queue.desk();
  distrustCaches(layout.doing);
  const ghosts = new Set<number>();
  const { readFileSync } = fs;
  vi.spyOn(fs, 'readFileSync').mockImplementation((file, options) => {
    if (ghosts.has(fs.statSync(file).ino)) throw systemError('ESTALE');
    return readFileSync(file, options);
  });
  const haunt = (file: string) => {
    // Held open, so that no later file gets its inode.
    ghosts.add(fs.fstatSync(fs.openSync(file, 'r')).ino);
  };
  return { queue, desk, haunt };
}

test('errors that Node has no name for are known all the same', () => {
  expect(hasCode(systemError('EDQUOT'), ...NO_ROOM)).toBe(true);
  expect(hasCode(systemError('ESTALE'), ...NO_ROOM)).toBe(false);
});

test('a rewrite that the server loses track of is made again before the put', async () => {
  const { queue, desk, haunt } = await setUp();
  const held = take(queue, desk, targetOf(readEntries(queue, 'inbox')[0]), 'run');
  const { renameSync } = fs;
  vi.spyOn(fs, 'renameSync').mockImplementationOnce((source, target) => {
    renameSync(source, target);
    haunt(target);
  });
  expect(await held.rewrite(withKeys(held.read().task, { title: 'Rewritten' }))).toBe('intact');
  await held.put('done');
  expect(readEntries(queue, 'done').map(({ task }) => task?.title)).toEqual(['Rewritten']);
});

test('a file that is listed but cannot be opened is a bad file, with a remedy', async () => {
  const { queue, haunt } = await setUp();
  haunt(readEntries(queue, 'inbox')[0].path);
  expect(readEntries(queue, 'inbox').map(({ problem }) => problem)).toEqual([
    expect.stringContaining('Restart the volume'),
  ]);
});
