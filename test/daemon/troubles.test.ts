import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { DutyScheduler } from '../../src/daemon/scheduler.js';
import { intrayBin, TestOffice, until } from '../support/office.js';

test('a daemon works on when the socket that it prints to is reset', async () => {
  const office = new TestOffice({ worker: 'true' });
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const accepted = once(server, 'connection');
  const screen = net.connect(server.address().port, '127.0.0.1');
  await once(screen, 'connect');
  const [reader] = await accepted;
  const daemon = spawn(process.execPath, [intrayBin, 'up', '--json'], {
    cwd: office.root,
    env: { PATH: process.env.PATH },
    stdio: ['ignore', screen, 'ignore'],
  });
  onTestFinished(() => void daemon.kill('SIGKILL'));
  // Otherwise this process could be the one that is told of the reset.
  screen.destroy();
  await once(reader, 'data');
  reader.resetAndDestroy();
  server.close();
  await office.add('worker', 'one');
  await until(() => office.files('done').length === 1);
  daemon.kill('SIGTERM');
  expect(await once(daemon, 'exit')).toEqual([0, null]);
});

test('a duty that cannot tell whether it may rest runs, and holds up no other', async () => {
  const ran = [];
  const duty = (name, more) => ({ name, every: 0, run: async () => void ran.push(name), ...more });
  const scheduler = new DutyScheduler(
    [duty('unsure', { while: () => fs.statSync('/dev/null/x') }), duty('next')],
    () => {},
  );
  scheduler.pulse(Infinity);
  await scheduler.stop();
  expect(ran).toEqual(['unsure', 'next']);
});

test("up prints events and the daemon's own lines, and the daemon's log keeps only the latter", async () => {
  const office = new TestOffice({ worker: 'true' });
  await office.add('worker', 'one');
  const parse = (text) => text.match(/.+/g).map((line) => JSON.parse(line));
  const printed = parse((await office.try('up', '--drain', '--json')).stdout);
  const common = { level: 'info', time: expect.any(Number), pid: expect.any(Number) };
  const own = { ...common, msg: expect.stringMatching(/^Up in/) };
  expect(printed).toContainEqual(own);
  expect(printed.find(({ type }) => type === 'started')).toMatchObject({ ...common, msg: 'started', title: 'one' });
  const logs = office.path('_shared/.run/logs/daemon');
  expect(fs.readdirSync(logs).flatMap((day) => parse(fs.readFileSync(`${logs}/${day}`, 'utf8')))).toEqual([own]);
  await office.add('worker', 'two');
  const { stderr } = await office.try('up', '--drain');
  expect(stderr).toMatch(/^Up in .*, serving worker\.$/m);
  expect(stderr).toMatch(/started.*attempt 1/);
});
