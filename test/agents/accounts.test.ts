import fs from 'node:fs';
import { expect, test } from 'vitest';
import { frontmatterOf, until } from '../support/office.js';
import { agentOffice } from './harness.js';

const OVERLOADED = { status: 529, error: { type: 'overloaded_error', message: 'Overloaded' } };
const DEV = { runner: 'claude', attempts: 1 };

async function setUp(roles, script) {
  const scene = await agentOffice(roles, script);
  const { office } = scene;
  office.env.CLAUDE_CODE_MAX_RETRIES = '0';
  const files = () =>
    fs.readdirSync(office.path('_shared/.state/pauses')).map((name) => `_shared/.state/pauses/${name}`);
  const pauses = () => files().map((file) => JSON.parse(office.read(file)));
  /** As if the present pause had run its course just now. */
  function passPause() {
    const [pause] = pauses();
    const ms = Math.max(0, pause.until - Date.now());
    // Once it has been told, `since` names the notice.
    const since = pause.isQuiet ? pause.since - ms : pause.since;
    office.write(files()[0], JSON.stringify({ ...pause, since, until: pause.until - ms }));
  }
  const notices = async () => (await office.json('events')).filter(({ type }) => type === 'notice');
  const outcomes = async () =>
    (await office.json('ls')).map(({ title, outcome, attempts }) => `${title} ${outcome} ${attempts}`).sort();
  return { ...scene, pauses, passPause, notices, outcomes };
}

test('a brief outage costs no attempt and no run, is over within a minute, and troubles nobody', async () => {
  const { office, model, pauses, notices, outcomes } = await setUp({ dev: DEV }, [OVERLOADED]);
  for (const title of 'abc') await office.add('dev', title);
  await office.up();
  await until(async () => (await office.json('status')).roles[0].liveness === 'paused');
  model.play([{ text: 'Done.' }]);
  expect(pauses()[0].until - Date.now()).toBeLessThan(60_000);
  await until(() => office.files('done').length === 3, 120_000);
  expect(await outcomes()).toEqual(['a succeeded 1', 'b succeeded 1', 'c succeeded 1']);
  expect([await notices(), pauses(), (await office.json('usage')).total.runs]).toEqual([[], [], 3]);
});

test('an outage that lasts is told once, and probed at longer gaps', async () => {
  const { office, pauses, passPause, notices } = await setUp({ dev: DEV }, [OVERLOADED]);
  await office.add('dev', 'a');
  await office.drain();
  expect(await notices()).toEqual([]);
  for (let probes = 0; probes < 8; probes++) {
    passPause();
    await office.drain();
  }
  expect(await notices()).toMatchObject([{ detail: expect.stringMatching(/account claude is paused: .*529/) }]);
  expect(pauses()[0].until - Date.now()).toBeGreaterThan(4 * 60_000);
  expect(frontmatterOf(office.text('inbox')).attempts).toBeUndefined();
});

test.each([
  ['answers 529', OVERLOADED, {}],
  ['is silent until the timeout', { hang: true }, { timeout: '10s' }],
])('the fallback takes over from a provider that %s', async (_, step, more) => {
  const { office, outcomes } = await setUp({ dev: { ...DEV, fallback: 'codex', ...more } }, ({ api }) =>
    api === 'messages' ? step : { text: 'Done.' },
  );
  await office.add('dev', 'a');
  await office.drain();
  expect(await outcomes()).toEqual(['a succeeded 1']);
  expect(office.text('done')).toContain('Run by the fallback');
});

test('a task that always provokes a 500 fails, and the others are done', async () => {
  const { office, passPause, pauses, outcomes } = await setUp({ dev: DEV }, ({ text }) =>
    text.includes('PROVOKING') ? { status: 500 } : { text: 'Done.' },
  );
  await office.add('dev', 'a', '--body', 'PROVOKING', '--priority', 'urgent');
  await office.add('dev', 'b');
  await office.drain();
  passPause();
  await office.drain();
  expect([await outcomes(), pauses()]).toEqual([['a failed 1', 'b succeeded 1'], []]);
});

test('what a manager delegated before an outage stands', async () => {
  const { office, pauses } = await setUp({ pm: { ...DEV, delegates_to: ['worker'] }, worker: { runner: 'none' } }, [
    { mcp: 'delegate', input: { role: 'worker', title: 'Part' } },
    OVERLOADED,
  ]);
  await office.add('pm', 'a');
  await office.drain();
  expect(frontmatterOf(office.text('waiting')).subtasks).toHaveLength(1);
  expect([office.files('inbox').length, pauses()]).toMatchObject([1, [{ cause: 'outage' }]]);
});

const UNKNOWN = { status: 418, error: { message: 'Words that nobody has seen' } };

test('three tasks in a row that fail before the first answer pause the account, across daemons', async () => {
  const { office, model, passPause, pauses, notices, outcomes } = await setUp({ dev: DEV }, [UNKNOWN]);
  for (const title of 'abcd') {
    await office.add('dev', title);
    await office.drain();
  }
  passPause();
  await office.drain();
  expect([office.files('done').length, office.files('inbox').length]).toEqual([2, 2]);
  expect((await notices()).filter(({ detail }) => detail.includes('is paused'))).toMatchObject([
    { detail: expect.stringContaining('Words that nobody has seen') },
  ]);
  model.play([{ text: 'Done.' }]);
  await office.run('resume');
  await office.drain();
  expect([await outcomes(), pauses()]).toEqual([['a failed 1', 'b failed 1', 'c succeeded 1', 'd succeeded 1'], []]);
});

test('failures with an answered run between them, or of one task, pause nothing', async () => {
  const { office, outcomes } = await setUp({ dev: { ...DEV, attempts: 3, backoff: '1ms' } }, ({ text }) =>
    text.includes('PROVOKING') ? UNKNOWN : { text: 'Done.' },
  );
  for (const title of 'abcd') {
    await office.add('dev', title, '--body', title === 'c' ? 'Fine' : 'PROVOKING');
    await office.drain();
  }
  expect(await outcomes()).toEqual(['a failed 3', 'b failed 3', 'c succeeded 1', 'd failed 3']);
});

test('a run that is stopped by its timeout, or by a shutdown, counts its dollars', async () => {
  const script = [{ shell: 'touch began; sleep 600' }];
  const { office } = await setUp({ a: { ...DEV, timeout: '10s' }, b: DEV }, script);
  await office.add('a', 'times out');
  await office.add('b', 'is shut down');
  const daemon = await office.up();
  await until(() => office.files('done').length === 1 && fs.existsSync(office.path('work/b/began')));
  daemon.child.kill('SIGTERM');
  await daemon.ended;
  const [timedOut, shutDown] = ['done', 'inbox'].map((state) => frontmatterOf(office.text(state)).usage.usd);
  expect([timedOut > 0, shutDown]).toEqual([true, timedOut]);
  expect((await office.json('usage')).total.usd).toBeCloseTo(2 * timedOut, 6);
});
