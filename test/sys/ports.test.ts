import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { reservePorts } from '../../src/sys/ports.js';
import { intrayBin, start, TestOffice, until } from '../support/office.js';

async function occupy(port: number, host = '127.0.0.1') {
  const server = net.createServer();
  onTestFinished(() => void server.close());
  await once(server.listen(port, host), 'listening');
  return server;
}

const isFree = (port: number) =>
  occupy(port).then(
    (server) => Boolean(server.close()),
    () => false,
  );

/** Makes every search begin at the same block. */
function searchFrom(fraction: number) {
  const random = vi.spyOn(Math, 'random').mockReturnValue(fraction);
  onTestFinished(() => random.mockRestore());
}

test('blocks do not overlap, can be listened on, and are given up soon after their release', async () => {
  searchFrom(0.9999);
  const blocks = await Promise.all([reservePorts(), reservePorts(), reservePorts()]);
  const ports = blocks.flatMap(({ first }) => Array.from({ length: 10 }, (_, offset) => first + offset));
  expect(new Set(ports).size).toBe(30);
  for (const port of ports) expect(await isFree(port)).toBe(true);
  blocks[0].release();
  blocks[0].release();
  const next = [await reservePorts(), await reservePorts()];
  expect(next.map(({ first }) => first === blocks[0].first)).toEqual([true, false]);
  for (const { release } of [...blocks, ...next]) release();
  for (const { first } of [...blocks, ...next]) await expect.poll(() => isFree(first + 10)).toBe(true);
});

test.each([
  ['one of its ports is in use', 9],
  ['another process holds it', 10],
])('a block is skipped when %s', async (_, offset) => {
  searchFrom(0.5);
  const usual = await reservePorts();
  usual.release();
  await expect.poll(() => isFree(usual.first + 10)).toBe(true);
  await occupy(usual.first + offset);
  const other = await reservePorts();
  other.release();
  expect(other.first).toBeGreaterThan(usual.first + 10);
  await expect.poll(() => isFree(other.first + 10)).toBe(true);
});

test('a block in which a long run left a server is not handed on', async () => {
  const left = await reservePorts();
  await occupy(left.first);
  const later = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 5000);
  onTestFinished(() => later.mockRestore());
  left.release();
  expect((await reservePorts()).first).not.toBe(left.first);
});

test('runs of two offices get ports of their own, and a killed daemon holds none', async () => {
  const script = 'echo "$INTRAY_PORT" >> ports; gate never';
  const offices = [1, 2].map(() => new TestOffice({ dev: { script, concurrency: 2 } }));
  const daemons = [];
  for (const office of offices) {
    office.env = { INTRAY_PORT: '1' };
    for (const title of ['a', 'b']) await office.add('dev', title);
    daemons.push(await office.up());
  }
  const ports = () => offices.flatMap((office) => office.lines('ports')).map(Number);
  await until(() => ports().length === 4);
  expect(new Set(ports()).size).toBe(4);
  for (const first of ports()) expect([await isFree(first), await isFree(first + 10)]).toEqual([true, false]);
  for (const daemon of daemons) daemon.child.kill('SIGKILL');
  for (const first of ports()) await expect.poll(() => isFree(first + 10)).toBe(true);
});

const canIsolate = spawnSync('unshare', ['-rn', 'true']).status === 0;

test.runIf(canIsolate)('tasks run on a machine with no loopback', async () => {
  const office = new TestOffice({ dev: 'echo "$INTRAY_PORT"' });
  const id = await office.add('dev', 'a');
  await start(['unshare', '-rn', process.execPath, intrayBin, 'up', '--drain'], { cwd: office.root }).ended;
  expect((await office.json('show', id)).report).toMatch(/^2\d{4}$/);
});
