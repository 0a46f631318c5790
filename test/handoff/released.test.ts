import { expect, test } from 'vitest';
import { releasedOffice } from '../released/office.js';

test("the released version's closed handoff stays closed, and its open one is carried out", async () => {
  const office = releasedOffice();
  const receipt = 'state/cross-repo-handoffs/analysis/receipts/library-4310384-bump-the-pin.md';
  const closed = office.read(receipt);
  const disposition = async (part) => (await office.json('handoff', 'show', part)).disposition;
  await office.up();
  expect(await office.json('handoff', 'ls')).toMatchObject([
    { title: 'Use the new mean', disposition: 'awaiting_approval' },
  ]);

  await office.run('handoff', 'approve', 'new-mean');
  expect(await office.reaches('done', 'new-mean')).toContain('Did it quickly');
  await expect.poll(() => disposition('new-mean')).toBe('done');
  expect([await disposition('bump-the-pin'), office.read(receipt)]).toEqual(['done', closed]);
});
