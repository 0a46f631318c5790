import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { acquireLease } from '../../src/queue/lease.js';
import { claimOnce } from '../../src/queue/once.js';
import { Queue } from '../../src/queue/queue.js';
import { projectRoot, start, TestOffice } from '../support/office.js';

const leasesIn = (office) => fs.readdirSync(office.path('_shared/.state/once')).filter((name) => /^lease/.test(name));

function queueOf(office) {
  const queue = new Queue(office.root, () => undefined);
  onTestFinished(() => queue.close());
  return queue;
}

test('repository tasks leave no lease behind', async () => {
  const office = new TestOffice({ engineer: { runner: 'command', command: 'true' } });
  office.write('repos.yaml', 'repos: {app: {path: app}}');
  const git = 'git init -q app && git -C app -c user.name=A -c user.email=a@example.com commit -qm First --allow-empty';
  execFileSync('sh', ['-c', git], { cwd: office.root });
  for (const title of ['One', 'Two']) await office.add('engineer', title, '--repo', 'app');
  await office.drain();
  expect([office.text('done', 'two'), leasesIn(office)]).toEqual([expect.stringContaining('outcome: succeeded'), []]);
});

test('leases of the earlier form, and those of the dead, can be taken', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const [queue, dead] = [queueOf(office), queueOf(office)];
  for (const name of ['a', 'b']) await claimOnce(queue, `lease.${name}`, () => ({ 'token@free': '', '.DS_Store': '' }));
  await acquireLease(dead, 'c');
  dead.close();
  for (const name of ['a', 'c']) expect((await acquireLease(queue, name)).isHeld()).toBe(true);
});

test("a second release does not end the next holder's lease", async () => {
  const queue = queueOf(new TestOffice({ engineer: 'true' }));
  const first = await acquireLease(queue, 'job');
  first.release();
  const second = await acquireLease(queue, 'job');
  first.release();
  expect([first.isHeld(), second.isHeld(), await acquireLease(queue, 'job')]).toEqual([false, true, undefined]);
});

test('processes that contend for a lease never have it together', async () => {
  const office = new TestOffice({ engineer: 'true' });
  office.write('count', '0');
  office.write(
    'rival.mts',
    `import fs from 'node:fs';
    import { acquireLease } from '${projectRoot}/src/queue/lease.js';
    import { Queue } from '${projectRoot}/src/queue/queue.js';
    const queue = new Queue(process.cwd(), () => undefined);
    for (let turns = 0; turns < 200; ) {
      const lease = await acquireLease(queue, 'job');
      if (!lease) continue;
      fs.writeFileSync('count', String(Number(await fs.promises.readFile('count', 'utf8')) + 1));
      lease.release();
      turns++;
    }`,
  );
  const rivals = [1, 2, 3].map(() =>
    start([`${projectRoot}/node_modules/.bin/tsx`, 'rival.mts'], { cwd: office.root }),
  );
  for (const { ended } of rivals) expect(await ended).toMatchObject({ code: 0 });
  expect([office.read('count'), leasesIn(office)]).toEqual(['600', []]);
});
