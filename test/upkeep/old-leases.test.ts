import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { acquireLease } from '../../src/queue/lease.js';
import { claimOnce } from '../../src/queue/once.js';
import { Queue } from '../../src/queue/queue.js';
import { TestOffice } from '../support/office.js';

const leasesIn = (office) => fs.readdirSync(office.path('_shared/.state/once')).filter((name) => /^lease/.test(name));

function queueOf(office) {
  const queue = new Queue(office.root, () => undefined);
  onTestFinished(() => queue.close());
  return queue;
}

test('leases of the earlier form, and those of the dead, can be taken and are pruned', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const [queue, dead] = [queueOf(office), queueOf(office)];
  for (const name of ['a', 'b']) await claimOnce(queue, `lease.${name}`, () => ({ 'token@free': '', '.DS_Store': '' }));
  await acquireLease(dead, 'c');
  dead.close();
  const lease = await acquireLease(queue, 'a');
  await office.drain();
  expect([lease.isHeld(), leasesIn(office)]).toEqual([true, [expect.stringMatching(/^lease\.a-/)]]);
});
