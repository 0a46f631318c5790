// A daemon's desk is deleted at each of its calls on it in turn, from the first to the last.
import { expect, test, vi } from 'vitest';
import { TestOffice } from '../support/office.js';

// Each test starts a daemon for every call.
vi.setConfig({ testTimeout: 600_000 });

const PRELOAD = `--require ${JSON.stringify(`${import.meta.dirname}/remove-desk.cjs`)}`;

/** Recovery deletes a desk's tmp/ first, and the rest later. */
const PARTS = [
  ['its desk', ''],
  ["its desk's tmp/", '/tmp'],
];

/** Calls `check` after each daemon has ended well, and gives the calls before which the desk was deleted. */
async function atEveryCall(part, company, args, check) {
  const calls = [];
  for (let at = 1; ; at++) {
    const office = new TestOffice({ worker: 'echo finished' }, company);
    office.drop('2027-01-01-101010__worker__x.md', 'x');
    const env = { NODE_OPTIONS: PRELOAD, REMOVE_DESK: JSON.stringify({ at, part, log: office.path('call') }) };
    const { code, stderr } = await office.start(['up', '--drain', ...args], { env }).ended;
    const call = office.read('call');
    expect(code, `${call}\n${stderr}`).toBe(0);
    check(office, `${call}\n${stderr}`);
    if (!call) return calls.join('\n');
    calls.push(call);
  }
}

test.each(PARTS)('a kicked daemon does its work, whenever %s is deleted', async (_, part) => {
  const calls = await atEveryCall(part, '', ['worker', '--kicked'], (office, story) => {
    expect(office.files('done'), story).toHaveLength(1);
    expect(office.text('done'), story).toContain('outcome: succeeded');
  });
  for (const call of [/identity/, /mkdirSync .*draft/, /mkdir .*heartbeat/, /\.pid/]) expect(calls).toMatch(call);
});

test('a daemon that starts on a full disk pauses the office, whenever its desk is deleted', async () => {
  const calls = await atEveryCall('', 'keep: {free: 9000TB}', [], (office, story) => {
    expect(story).toContain('disk is full');
    expect(office.files('inbox'), story).toHaveLength(1);
  });
  expect(calls).toMatch(/renameSync .*draft/);
});
