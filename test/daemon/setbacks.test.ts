import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { work } from '../../src/main/library.js';
import { frontmatterOf, TestOffice } from '../support/office.js';

test('a command needs no TMPDIR', async () => {
  const office = new TestOffice({ engineer: { script: 'cat', verify: 'true' } });
  office.env = { TMPDIR: office.path('missing') };
  await office.add('engineer', 'x');
  await office.drain();
  expect(frontmatterOf(office.text('done'))).toMatchObject({ outcome: 'succeeded', attempts: 1 });
});

test.runIf(fs.existsSync('/dev/full'))(
  'runs that meet a full disk elsewhere back off, cost no attempt, are told once, and go on by themselves',
  async () => {
    const office = new TestOffice({ engineer: { attempts: 1 } });
    const id = await office.add('engineer', 'a');
    await office.add('engineer', 'b');
    let scratch = '/dev/full';
    const worker = await work('engineer', () => fs.writeFileSync(scratch, 'x'), { office: office.root });
    onTestFinished(() => worker.stop());
    await expect.poll(() => office.run('status')).toMatch(/Runs of engineer keep being cut short.*ENOSPC/);
    const notices = async () => (await office.json('events')).filter(({ type }) => type === 'notice');
    await expect.poll(notices).toHaveLength(1);
    scratch = office.path('scratch');
    await office.reaches('done', '__b');
    const header = frontmatterOf(await office.reaches('done', '__a'));
    expect([header.outcome, header.attempts, header.setbacks]).toEqual(['succeeded', 1, undefined]);
    const starts = (await office.json('events', id))
      .filter(({ type }) => type === 'started')
      .map(({ at }) => Date.parse(at));
    expect(starts.length).toBeGreaterThanOrEqual(3);
    for (let n = 1; n < starts.length; n++)
      expect(starts[n] - starts[n - 1]).toBeGreaterThanOrEqual(1000 * 2 ** (n - 1));
    expect(await notices()).toHaveLength(1);
  },
);
