import { describe, test } from 'vitest';
import { AGENTS, SUBSCRIPTION } from './harness.js';
import { setUp } from './runner-scene.js';

describe.concurrent.for(AGENTS)('%s', (agent) => {
  test('what it said before a tool call is no answer', async (context) => {
    const { run } = await setUp(context, agent, [{ preface: 'Let me look.', shell: 'true' }, { text: '' }]);
    context.expect((await run()).end).toMatchObject({ end: 'failed', noAnswer: true, report: 'Let me look.' });
  });

  test('is offered no tool that needs a person or a later turn', async (context) => {
    const { run, sent } = await setUp(context, agent);
    await run();
    context.expect(sent()).toMatch(/"name":"(bash|Bash|exec_command)"/);
    const useless =
      /"name":"(ScheduleWakeup|Workflow|AskUserQuestion|request_user_input|\w+_goal|question)"|CronCreate/;
    context.expect(useless.exec(sent())?.[0]).toBeUndefined();
  });

  test('a server that falls silent in mid-run is an outage', async (context) => {
    const { run } = await setUp(context, agent, [{ shell: 'true' }, { hang: true }]);
    const { end, conversation } = await run({ silenceMs: agent === 'opencode' ? 25_000 : 8000 });
    context.expect([end, conversation !== '']).toMatchObject([{ end: 'failed', outage: true }, true]);
  });
});

describe.concurrent('one CLI', () => {
  test.for(['claude', 'codex'] as const)('%s: a tool that hangs is no outage', async (agent, context) => {
    const { run } = await setUp(context, agent, [{ shell: 'tail -f /dev/null' }]);
    context.expect((await run({ silenceMs: 8000 })).end).toMatchObject({ end: 'failed', outage: false });
  });

  test('Claude Code cannot put its work off with ScheduleWakeup, even in a trusted run', async (context) => {
    const wakeUp = { tool: 'ScheduleWakeup', input: { delaySeconds: 600, reason: 'Later', prompt: 'Check' } };
    const { run, sent } = await setUp(context, 'claude', [wakeUp, { text: 'I checked it now.' }]);
    const { end } = await run({ trusted: { allowedTools: [] }, args: ['--disallowedTools', 'Write'] });
    context.expect(end).toEqual({ end: 'succeeded', report: 'I checked it now.' });
    context.expect(sent()).toContain('No such tool');
  });

  const LAPSED = 'OAuth authentication is currently not allowed for this organization.';
  const NO_AWS_LOGIN = {
    CLAUDE_CODE_USE_BEDROCK: '1',
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
    ANTHROPIC_BEDROCK_BASE_URL: 'http://127.0.0.1:9',
  };
  const CAPPED = { 'x-codex-rate-limit-reached-type': 'workspace_member_usage_limit_reached' };
  test.for([
    ['plan has ended', 'claude', { status: 403, error: { type: 'permission_error', message: LAPSED } }, SUBSCRIPTION],
    ['disabled', 'claude', { status: 400, error: { message: 'This organization has been disabled.' } }, {}],
    ['AWS credentials', 'claude', { text: 'Unreached' }, NO_AWS_LOGIN],
    ['spend cap', 'codex', { status: 429, headers: CAPPED, error: { type: 'usage_limit_reached' } }, {}],
    ['upgrade to Plus', 'codex', { status: 429, error: { type: 'usage_not_included' } }, {}],
  ] as const)('"%s" from %s is a refusal of the account', async ([words, agent, step, more], context) => {
    const { run, env } = await setUp(context, agent, [step]);
    const { end } = await run({ env: { ...env, ...more } });
    context.expect(end).toMatchObject({ end: 'limited', cause: context.expect.stringContaining(words) });
  });

  test.for([{ status: 500 }, { status: 529 }, { status: 503, error: { code: 'server_is_overloaded' } }, { status: 0 }])(
    'Codex takes %j for an outage',
    async (step, context) => {
      const { run, model } = await setUp(context, 'codex', [step]);
      if (step.status === 0) model.close();
      const args = ['request', 'stream'].flatMap((kind) => ['-c', `model_providers.scripted.${kind}_max_retries=0`]);
      context.expect((await run({ args })).end).toMatchObject({ end: 'failed', outage: true });
    },
  );

  test('opencode takes a 529 for an outage', async (context) => {
    const { run } = await setUp(context, 'opencode', [{ status: 529, headers: { 'retry-after-ms': '1' } }]);
    context.expect((await run()).end).toMatchObject({ end: 'failed', outage: true });
  });

  test('Claude Code counts the dollars of each run once, whether it is stopped or ends', async (context) => {
    const { run, model } = await setUp(context, 'claude');
    const { usd: perResponse = 0 } = await run();
    context.expect(perResponse).toBeGreaterThan(0);
    const stopped = (more = {}) => {
      const steps = [{ shell: 'true' }, { shell: 'true' }];
      let stop = () => {};
      model.play(() => {
        if (steps.length === 0) stop();
        return steps.shift() ?? { hang: true };
      });
      return run(more, (stopper) => {
        stop = stopper;
      });
    };
    const first = await stopped();
    const resume = { conversation: first.conversation, prompt: 'Go on.' };
    const second = await stopped({ resume });
    model.play([{ text: 'Done.' }]);
    const runs = [first, second, await run({ resume }), await stopped({ resume })];
    context
      .expect(runs.map(({ end, usd = 0 }) => `${end.end} ${(usd / perResponse).toFixed(2)}`))
      .toEqual(['stopped 2.00', 'stopped 2.00', 'succeeded 1.00', 'stopped 2.00']);
  });
});
