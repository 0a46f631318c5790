// The path that macOS takes, as far as Linux's ps can stand in for Apple's.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { ps } from '../../src/sys/processes/table.js';
import { AS_MACOS } from '../support/macos.js';
import { isAlive, projectRoot, start, TestOffice, until } from '../support/office.js';

beforeEach(({ skip }) => skip(process.platform !== 'linux' || !fs.existsSync('/bin/ps'), 'needs Linux with ps'));

test('ps tells a live process from a zombie and from one that is gone, and finds marks', async () => {
  const child = spawn('sleep', ['600'], {
    env: { PATH: process.env.PATH, BEFORE: 'a b', SOME_MARK: 'x.y', AFTER: 'c' },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const pid = child.pid as number;
  expect(ps.startOf(pid)).toMatch(/^\w{3}_\w{3}_\d+_[\d:]{8}_\d{4}$/);
  expect(ps.withVariable('SOME_MARK').get(pid)).toBe('x.y');
  child.kill('SIGKILL');
  // Without a turn of the event loop nobody reaps it.
  while (isAlive(pid));
  expect([fs.existsSync(`/proc/${pid}`), ps.startOf(pid)]).toEqual([true, undefined]);
  const gone = start(['true']);
  await gone.ended;
  expect(ps.startOf(gone.pid)).toBeUndefined();
});

test("a killed daemon's task runs again at once, after its stray process has been killed", async () => {
  const office = new TestOffice({
    engineer: `[ -e pid ] && { ps -o stat= -p $(cat pid) | grep -v Z; echo clean; exit; }
      setsid sleep 600 & echo $! >new; mv new pid; wait`,
  });
  office.write('macos.cjs', AS_MACOS);
  office.env.NODE_OPTIONS = `--require ${office.path('macos.cjs')}`;
  const id = await office.add('engineer', 'x');
  const first = await office.up();
  const stray = Number(await until(() => office.read('pid')));
  const [desk] = fs.readdirSync(office.path('_shared/.run/desks'));
  expect(office.read(`_shared/.run/desks/${desk}/identity`)).toMatch(/^BOOT-UUID 0 \d+ \w{3}_/);
  expect(await office.run('kick', 'engineer', '--json')).toContain('woken');
  first.child.kill('SIGKILL');
  await first.ended;
  expect(isAlive(stray)).toBe(true);
  await office.up();
  // Less than the 30 s that a desk of unknown standing is given.
  await until(() => office.text('done'), 25_000);
  expect((await office.json('show', id)).report).toBe('clean');
});

test("kick.sh finds a live daemon, and a shared office's watchdog a stray process", async () => {
  const script = 'setsid sleep 600 & echo $! >new; mv new pid; wait';
  const office = new TestOffice({ engineer: { script, on_kick: 'echo . >kicked' } }, 'shared: true');
  office.write('macos.cjs', AS_MACOS);
  office.env.NODE_OPTIONS = `--require ${office.path('macos.cjs')}`;
  await office.add('engineer', 'x');
  const daemon = await office.up();
  const stray = Number(await until(() => office.read('pid')));
  // Without its fallback, so that it fails unless it recognises the daemon.
  const [kick] = fs.readFileSync(`${projectRoot}/_shared/kick.sh`, 'utf8').split(/^if .*launcher/m);
  office.write('_shared/kick.sh', `${kick.replace('/proc/self', '/none')}exit 1`);
  const kicked = async () => (await start(['sh', office.path('_shared/kick.sh'), 'engineer']).ended).code;
  expect(await kicked()).toBe(0);
  await until(() => office.read('kicked'));
  daemon.child.kill('SIGKILL');
  await until(() => !isAlive(stray));
  expect(await kicked()).toBe(1);
});
