// What can be shown of a shared office on one local disk. test/torture/hosts.test.ts has the real thing.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { DeskMonitor, seemsAlive } from '../../src/queue/desks.js';
import { layoutOf } from '../../src/queue/layout.js';
import { frontmatterOf, isAlive, TestOffice, until } from '../support/office.js';

/** No event arrives, and no directory's time ever changes. */
const DEAF = `
const fs = require('node:fs');
const { watch, statSync } = fs;
fs.watch = (file, options) => Object.assign(watch(file, options), { emit: () => true });
fs.statSync = (...args) => {
  const stats = statSync(...args);
  return stats?.isDirectory() ? Object.assign(stats, { mtimeMs: 1 }) : stats;
};`;

test('tasks and kicks are found by polling alone, once the office is shared', async () => {
  const office = new TestOffice(
    { engineer: { script: 'true', tick: '1h', on_kick: 'echo >>kicked .' } },
    'shared: true',
  );
  office.write('deaf.cjs', DEAF);
  const daemon = office.start(['up'], { env: { NODE_OPTIONS: `--require ${office.path('deaf.cjs')}` } });
  await until(() => daemon.output().includes('Up in'));
  await office.run('kick', 'engineer');
  await until(() => office.read('kicked'));
  await office.reaches('done', await office.add('engineer', 'x'));
  expect(office.lines('kicked')).toHaveLength(1);
});

test('a frozen daemon has its runs killed before others could take it for dead, and records nothing of them', async () => {
  // The first run would pass for a success if only its child were killed.
  const script = '[ -e pid ] && { echo second; exit; }; sleep 600 & echo $! >new; mv new pid; wait; echo first';
  const office = new TestOffice({ engineer: script }, 'shared: true');
  await office.add('engineer', 'x');
  const daemon = await office.up();
  const pid = Number(await until(() => office.read('pid')));
  daemon.child.kill('SIGSTOP');
  const [desk] = fs.readdirSync(office.path('_shared/.run/desks'));
  await until(() => !isAlive(pid));
  const silence = Date.now() - fs.statSync(office.path('_shared/.run/desks', desk, 'heartbeat.lock')).mtimeMs;
  expect(silence).toBeGreaterThan(18_000);
  expect(silence).toBeLessThan(30_000);
  daemon.child.kill('SIGCONT');
  const text = await office.reaches('done');
  expect(text).toMatch(/## Report\n\nsecond/);
  expect(frontmatterOf(text).last_error ?? '').not.toContain('SIGKILL');
  expect(fs.readdirSync(office.path('_shared/.run/desks'))).not.toContain(desk);
});

function farDesk(office: TestOffice, name: string, { beat = 0, opened = 0 }) {
  const at = (file: string) => office.path('_shared/.run/desks', name, file);
  const date = (file: string, seconds: number) => fs.utimesSync(at(file), 0, Date.now() / 1000 + seconds);
  fs.mkdirSync(at('heartbeat.lock'), { recursive: true });
  fs.writeFileSync(at('identity'), 'other-boot 1 1 1\n');
  date('heartbeat.lock', beat);
  date('identity', opened);
}

test.each([-600, 600])('a desk whose clock is %i s off seems alive if a daemon has let it stand', (offset) => {
  const office = new TestOffice({ engineer: 'true' });
  const layout = layoutOf(office.root);
  farDesk(office, 'far', { beat: offset, opened: offset - 100 });
  expect(seemsAlive(layout, 'far')).toBe(false);
  farDesk(office, 'witness', { opened: -5 });
  expect(seemsAlive(layout, 'far')).toBe(false);
  farDesk(office, 'witness', { opened: -60 });
  expect(seemsAlive(layout, 'far')).toBe(true);
});

test("the time that an observer's own look hung does not count as another desk's silence", () => {
  const office = new TestOffice({ engineer: 'true' });
  farDesk(office, 'far', {});
  // The first look begins at 0 and returns after 40 s.
  const readings = [0];
  let clock = 40_000;
  const monitor = new DeskMonitor(layoutOf(office.root), () => readings.shift() ?? clock);
  expect(monitor.deadDesks(undefined)).toEqual([]);
  clock = 41_000;
  expect(monitor.deadDesks(undefined)).toEqual([]);
  clock = 70_000;
  expect(monitor.deadDesks(undefined)).toEqual(['far']);
});
