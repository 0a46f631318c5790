import { describe, expect, test } from 'vitest';
import { sh } from '../runners/scene.js';
import { frontmatterOf, until } from '../support/office.js';
import { AGENTS, agentOffice, SUBSCRIPTION, usageLimit } from './harness.js';

const noticesOf = async (office) => (await office.json('events')).filter(({ type }) => type === 'notice');
const LOOP = [{ shell: 'sleep 0.3', usage: { in: 100_000, out: 1000 } }];

test('a usage limit with 20 tasks on 3 roles costs one refused run per slot, and all resumes at the reset', async () => {
  const agent = { runner: 'claude' };
  const { office, model } = await agentOffice({ a: agent, b: agent, c: agent, other: { runner: 'codex' } });
  Object.assign(office.env, SUBSCRIPTION);
  for (let index = 0; index < 20; index++) await office.add('abc'[index % 3], `Task ${index}`);
  let resetsAt = 0;
  const refused = [];
  model.play((request) => {
    resetsAt ||= Date.now() + 12_000;
    if (request.api !== 'messages' || Date.now() >= resetsAt) return { text: 'Done.' };
    refused.push(request);
    return usageLimit('claude', resetsAt);
  });
  await office.up();
  await until(async () => (await noticesOf(office)).length > 0);
  expect((await office.json('status')).roles.map(({ liveness }) => liveness)).toEqual([
    'paused',
    'paused',
    'paused',
    'up',
  ]);
  await office.run('add', 'other', 'Another account', '--wait');
  await until(() => office.files('done').length === 21, 150_000);

  expect(refused).toHaveLength(3);
  expect((await office.json('ls')).map(({ outcome, attempts }) => `${outcome} ${attempts}`)).toEqual(
    Array(21).fill('succeeded 1'),
  );
  expect(await noticesOf(office)).toMatchObject([
    { detail: expect.stringMatching(/account claude is paused: .* Work resumes at \d{4}-/) },
  ]);
  expect((await office.json('usage')).total.runs).toBe(21);
}, 240_000);

test('a failed login pauses the account until a person resumes it', async () => {
  const { office, model } = await agentOffice({ dev: { runner: 'claude' } }, [
    { status: 401, error: { type: 'authentication_error', message: 'Bad key' } },
  ]);
  for (const title of 'ab') await office.add('dev', title);
  await office.drain();
  expect(office.files('inbox').map((name) => frontmatterOf(office.text('inbox', name)).attempts)).toEqual([
    undefined,
    undefined,
  ]);
  expect((await office.json('report')).notices).toMatchObject([
    { kind: 'pause', remedy: expect.stringContaining('intray resume') },
  ]);
  model.play([{ text: 'Done.' }]);
  await office.run('resume');
  await office.drain();
  expect(office.files('done')).toHaveLength(2);
});

test('the fallback finishes a task in the same checkout, and is named in the report', async () => {
  const { office, model, repo } = await agentOffice({ dev: { runner: 'claude', fallback: 'codex' } });
  Object.assign(office.env, SUBSCRIPTION);
  const steps = {
    messages: [{ shell: 'echo half > work' }, usageLimit('claude', Date.now() + 3_600_000)],
    responses: [
      { shell: 'echo done >> work && git add . && git commit -qm both' },
      { text: 'Finished.' },
      { text: 'The second.' },
    ],
  };
  model.play(({ api }) => steps[api].shift());
  const id = await office.add('dev', 'first', '--repo', 'app');
  await office.add('dev', 'second');
  await office.drain();
  expect(await office.json('show', id)).toMatchObject({
    outcome: 'succeeded',
    attempts: 1,
    report: expect.stringMatching(/Finished\.[\s\S]*Run by the fallback, codex/),
  });
  expect(sh(repo, `git show intray/${id}:work`)).toBe('half\ndone');
  expect(office.text('done', 'second')).toContain('Run by the fallback');
  expect(model.requests.filter(({ api }) => api === 'messages')).toHaveLength(2);
});

describe.each(AGENTS)('a looping %s is stopped and parked', (runner) => {
  const budgets = [['tokens', '250k'], ['time', '8s'], ...(runner === 'codex' ? [] : [['usd', '0.70']])];
  test.each(budgets)('by its %s', async (measure, limit) => {
    const { office, model } = await agentOffice(
      { dev: { runner, ...(runner === 'claude' && { model: 'sonnet' }) } },
      LOOP,
    );
    const id = await office.add('dev', 'loop', '--budget', `${measure}=${limit}`);
    await office.drain();
    expect(frontmatterOf(office.text('waiting')).waiting_for).toMatch(/budget of this request .* is used up/);
    if (measure !== 'time') expect(model.requests.length).toBeLessThanOrEqual(5);
    expect(await noticesOf(office)).toHaveLength(1);
    if (measure !== 'tokens') return;
    model.play([{ text: 'Done at last.' }]);
    await office.run('approve', id);
    await office.drain();
    expect(frontmatterOf(office.text('done'))).toMatchObject({ outcome: 'succeeded', attempts: 1 });
  });
});

test('an agent that keeps failing is stopped by its runs, and one that keeps delegating by the defaults', async () => {
  const { office, model } = await agentOffice({
    dev: { runner: 'claude', attempts: 100, backoff: '1ms' },
    pm: { runner: 'claude', delegates_to: ['worker'] },
    worker: 'true',
  });
  model.play([{ status: 400, error: { type: 'invalid_request_error', message: 'No' } }]);
  const id = await office.add('dev', 'fails', '--budget', 'runs=2');
  await office.drain();
  expect(frontmatterOf(office.text('waiting', id))).toMatchObject({
    attempts: 2,
    waiting_for: expect.stringContaining('2 runs'),
  });

  let turn = 0;
  model.play(() => (turn++ % 2 ? { text: 'More.' } : { mcp: 'delegate', input: { role: 'worker', title: 'More' } }));
  await office.add('pm', 'endless');
  await office.drain();
  expect(office.text('waiting', 'endless')).toContain('limit of 8 rounds');
  expect(office.files('done')).toHaveLength(8);
});

test('concurrent runs of Claude Code share one budget of money', async () => {
  const { office, model } = await agentOffice(
    {
      pm: { script: 'for n in 1 2 3; do intray delegate dev $n; done', delegates_to: ['dev'] },
      dev: { runner: 'claude', model: 'sonnet', concurrency: 3 },
    },
    [{ shell: 'true', usage: { in: 10_000, out: 100 } }],
  );
  await office.add('pm', 'x', '--budget', 'usd=0.50');
  await office.drain();
  const { usd } = (await office.json('usage')).total;
  const perResponse = usd / model.requests.length;
  expect(usd).toBeGreaterThanOrEqual(0.5);
  expect(usd).toBeLessThanOrEqual(0.5 + 3 * perResponse + 1e-6);
  expect(office.files('waiting')).toHaveLength(4);
});
