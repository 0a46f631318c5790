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
  const rota = new DutyScheduler([duty('unsure', { while: () => fs.statSync('/dev/null/x') }), duty('next')], () => {});
  rota.pulse(Infinity);
  await rota.stop();
  expect(ran).toEqual(['unsure', 'next']);
});
