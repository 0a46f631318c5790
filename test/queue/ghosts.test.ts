// Real files, behind a server that has tied a name to the file that a rewrite replaced.
import fs from 'node:fs';
import os from 'node:os';
import util from 'node:util';
import { afterEach, expect, test, vi } from 'vitest';
import { Workplace } from '../../src/engine/workplace.js';
import { readEntries } from '../../src/queue/entry.js';
import { take, targetOf } from '../../src/queue/take.js';
import { hasCode, NO_ROOM } from '../../src/sys/errors.js';
import { distrustCaches } from '../../src/sys/network/caches.js';
import { readFromServer } from '../../src/sys/network/replaced-files.js';
import { withKeys } from '../../src/task/edit.js';
import { TestOffice } from '../support/office.js';

afterEach(() => vi.restoreAllMocks());

/** With the code that this Node gives it, which need not be its name. */
function systemError(name: 'ESTALE' | 'EDQUOT' | 'ENOENT') {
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

test.for(['ENOENT', 'ESTALE'] as const)('a read that meets %s goes by what the server lists', async (code) => {
  const { queue } = await setUp();
  const [{ path: file }] = readEntries(queue, 'inbox');
  const fail = () => {
    throw systemError(code);
  };
  const reads = vi.mocked(fs.readFileSync);
  reads.mockImplementationOnce(fail).mockImplementationOnce(fail);
  expect(readFromServer(file).toString()).toContain('Job');
  reads.mockImplementation(fail);
  expect(readFromServer(file)).toBe('unreadable');
  fs.unlinkSync(file);
  expect(readFromServer(file)).toBe('gone');
});

test("a name that goes wrong long after a rewrite may hide a person's save, and is left alone", async () => {
  const { queue, desk, haunt } = await setUp();
  const held = take(queue, desk, targetOf(readEntries(queue, 'inbox')[0]), 'run');
  await held.rewrite(held.read().task);
  vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 3000);
  fs.writeFileSync(`${desk.tmp}/saved`, 'Edited\n');
  fs.renameSync(`${desk.tmp}/saved`, held.path);
  haunt(held.path);
  await held.mend();
  expect(held.condition()).toBe('changed');
  expect(await fs.promises.readFile(held.path, 'utf8')).toBe('Edited\n');
});

test('text that arrives in the replaced file is noticed, though the name has gone wrong', async () => {
  const { queue, desk, haunt } = await setUp();
  const held = take(queue, desk, targetOf(readEntries(queue, 'inbox')[0]), 'run');
  const slowCopy = fs.openSync(held.path, 'a');
  await held.rewrite(held.read().task);
  fs.writeSync(slowCopy, 'Late\n');
  haunt(held.path);
  expect(held.condition()).toBe('changed');
  await held.restoreLateText();
  expect(held.read().task.document.body).toContain('Late');
});

test('one stale handle does not make a file that is still there count as gone', async () => {
  const { queue, desk } = await setUp();
  const held = take(queue, desk, targetOf(readEntries(queue, 'inbox')[0]), 'run');
  const staleOnce = (call) =>
    vi.spyOn(fs, call).mockImplementationOnce(() => {
      throw systemError('ESTALE');
    });
  staleOnce('readFileSync');
  expect(held.read().task.title).toBe('Job');
  staleOnce('statSync');
  expect(held.condition()).toBe('intact');
  staleOnce('readdirSync');
  expect(readEntries(queue, 'doing')).toHaveLength(1);
  staleOnce('renameSync');
  await expect(held.put('done')).rejects.toThrow('ESTALE');
  staleOnce('rmSync');
  expect(() => desk.close()).toThrow('ESTALE');
});
