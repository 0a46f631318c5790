import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'vitest';
import { AGENTS, SUBSCRIPTION, stage, usageLimit } from './harness.js';
import { setUp } from './runner-scene.js';

describe.concurrent.for(AGENTS)('%s', (agent) => {
  test('works, resumes with changed instructions, and counts each run alone', async (context) => {
    const { expect } = context;
    const script = [{ shell: 'echo 日本語 | tee proof' }, { text: '完了しました' }, { text: 'Again.' }];
    const { run, cwd, root, sent } = await setUp(context, agent, script);
    fs.writeFileSync(path.join(root, 'private'), 'PRIVATE-TEXT');
    const first = await run({ prompt: `/context @${root}/private FIRST-PROMPT`, instructions: 'RULE-ONE' });
    expect(first.end).toEqual({ end: 'succeeded', report: '完了しました' });
    expect(fs.readFileSync(path.join(cwd, 'proof'), 'utf8')).toBe('日本語\n');
    expect(first.log).toMatch(/^> .*tee proof.*\n {2}日本語\n完了しました$/m);
    expect(sent()).toContain(`/context @${root}/private`);
    expect(sent()).toContain('RULE-ONE');
    expect(sent()).not.toContain('PRIVATE-TEXT');
    expect(first.tokens).toBe(240);
    expect(first.usd === undefined).toBe(agent === 'codex');

    const resume = { conversation: first.conversation, prompt: 'SHORT-PROMPT' };
    const second = await run({ prompt: 'FULL-PROMPT', resume, instructions: 'RULE-TWO' });
    expect(second).toMatchObject({ end: { report: 'Again.' }, conversation: first.conversation, tokens: 120 });
    expect(second.usd ?? 0).toBeCloseTo((first.usd ?? 0) / 2, 8);
    for (const text of ['FIRST-PROMPT', 'SHORT-PROMPT', 'RULE-TWO']) expect(sent()).toContain(text);
    expect(sent()).not.toContain('FULL-PROMPT');
    if (agent !== 'codex') return;
    await run({ resume, instructions: 'RULE-TWO' });
    expect(sent().match(/RULE-TWO/g)).toHaveLength(1);
  });

  test('starts afresh when the conversation is gone', async (context) => {
    const { expect } = context;
    const { run, home, sent } = await setUp(context, agent);
    const resume = { conversation: (await run()).conversation, prompt: 'SHORT-PROMPT' };
    for (const kept of ['.claude', '.local', '.codex/sessions'])
      fs.rmSync(path.join(home, kept), { recursive: true, force: true });
    const again = await run({ prompt: 'FULL-TWO', resume });
    expect([again.end.end, sent().includes('FULL-TWO'), sent().includes('SHORT')]).toEqual(['succeeded', true, false]);
    expect(again.conversation).not.toBe(resume.conversation);
  });

  test('starts afresh when the provider no longer accepts the conversation', async (context) => {
    const refusal = { status: 400, error: { type: 'invalid_request_error', message: 'Malformed history' } };
    const { run, sent } = await setUp(context, agent, ({ text }) =>
      text.includes('SHORT') ? refusal : { text: 'Done.' },
    );
    const resume = { conversation: (await run()).conversation, prompt: 'SHORT-PROMPT' };
    context.expect((await run({ prompt: 'FULL-PROMPT', resume })).end.end).toBe('succeeded');
    context.expect(sent()).toContain('FULL-PROMPT');
  });

  test("uses a server of the user's own, and reports tokens while it still runs", async (context) => {
    const { expect } = context;
    const { run, env, model } = await setUp(context, agent);
    const own = (await stage(context, [{ shell: 'true' }])).model;
    const server = { url: `${own.url}/v1`, keyVariable: 'OWN_KEY', contextWindow: 64_000 };
    const result = await run({ server, model: 'qwen3:8b', env: { ...env, OWN_KEY: 'own-key' } }, (stop) => stop());
    expect(result).toMatchObject({ end: { end: 'stopped' }, usd: undefined });
    expect(result.tokens).toBeGreaterThan(0);
    expect(own.requests[0]).toMatchObject({
      body: { model: 'qwen3:8b' },
      headers: { authorization: 'Bearer own-key' },
    });
    expect(JSON.stringify(own.requests[0]?.headers)).not.toContain('dummy');
    expect(model.requests).toEqual([]);
  });

  test('ends as limited at a usage limit, with the reset time, after one request', async (context) => {
    const resetsAt = Date.now() + 3 * 3600_000;
    const { run, env, model } = await setUp(context, agent, () => usageLimit(agent, resetsAt));
    const { end } = await run({ env: { ...env, ...SUBSCRIPTION, TZ: 'Asia/Tokyo' } });
    context.expect(end).toMatchObject({ end: 'limited', limit: 'usage' });
    const late = ((end as { until?: number }).until ?? 0) - resetsAt;
    context.expect(late).toBeGreaterThanOrEqual(0);
    context.expect(late).toBeLessThan(62_000);
    context.expect(model.requests).toHaveLength(1);
  });

  test('ends as limited when the login is refused, without retrying for minutes', async (context) => {
    const { run, model } = await setUp(context, agent, [{ status: 401, error: { message: 'Bad key' } }]);
    const { end } = await run();
    context
      .expect(end)
      .toMatchObject({ end: 'limited', limit: 'login', cause: context.expect.stringContaining('login"') });
    context.expect(model.requests.length).toBeLessThanOrEqual(4);
  });
});

describe.concurrent('one CLI', () => {
  test('Codex does not wait out an hour-long rate limit', async (context) => {
    const { run } = await setUp(context, 'codex', [{ status: 429, headers: { 'retry-after': '3600' } }]);
    context.expect((await run({ silenceMs: 16_000 })).end).toMatchObject({ end: 'limited', limit: 'usage' });
  });

  test('opencode survives several first starts at once', async (context) => {
    const { run } = await setUp(context, 'opencode');
    const results = await Promise.all([run(), run(), run()]);
    context.expect(results.map(({ end }) => end)).toEqual(Array(3).fill({ end: 'succeeded', report: 'Done.' }));
  });

  test('opencode names an unknown model', async (context) => {
    const { run } = await setUp(context, 'opencode');
    const { end } = await run({ model: 'scripted/missing' });
    context.expect(end).toMatchObject({ end: 'failed', cause: context.expect.stringContaining('missing') });
  });

  test('Claude Code tells an outage from a refused request', async (context) => {
    const { run, env, model } = await setUp(context, 'claude', [{ status: 404 }]);
    const ending = async () => (await run({ env: { ...env, CLAUDE_CODE_MAX_RETRIES: '0' } })).end;
    context.expect(await ending()).toMatchObject({ end: 'failed', outage: false });
    model.play([{ status: 503 }]);
    context.expect(await ending()).toMatchObject({ end: 'failed', outage: true });
    model.close();
    context.expect(await ending()).toMatchObject({ end: 'failed', outage: true });
  });

  test("Claude Code sends no login to a server of the user's own, even if that one's key is empty", async (context) => {
    const { run, env, home, model } = await setUp(context, 'claude');
    const claudeAiOauth = { accessToken: 'PRIVATE', expiresAt: Date.now() + 3600_000, scopes: ['user:inference'] };
    fs.mkdirSync(path.join(home, '.claude'));
    fs.writeFileSync(path.join(home, '.claude/.credentials.json'), JSON.stringify({ claudeAiOauth }));
    const more = { OWN_KEY: '', ANTHROPIC_CUSTOM_HEADERS: 'X-Gateway-Key: PRIVATE' };
    await run({ server: { url: model.url, keyVariable: 'OWN_KEY' }, env: { ...env, ...more } });
    context.expect(model.requests[0]?.headers.authorization).toBe('Bearer none');
    context.expect(JSON.stringify(model.requests[0]?.headers)).not.toContain('PRIVATE');
  });

  test("Claude Code does not edit for a reader, though the user's own settings allow it", async (context) => {
    const { run, cwd, home, model } = await setUp(context, 'claude');
    fs.mkdirSync(path.join(home, '.claude'));
    fs.writeFileSync(path.join(home, '.claude/settings.json'), '{"permissions":{"allow":["Edit","Write"]}}');
    model.play([{ tool: 'Write', input: { file_path: path.join(cwd, 'proof'), content: 'x' } }, { text: 'Done.' }]);
    const { end } = await run({ tools: [] });
    context.expect(fs.readdirSync(cwd)).toEqual([]);
    context.expect(end).toMatchObject({ report: context.expect.stringContaining('- `Write ') });
  });

  test('Claude Code stops itself at maxUsd', async (context) => {
    const { run } = await setUp(context, 'claude', [{ shell: 'true', usage: { in: 50_000, out: 10 } }]);
    const { end, usd } = await run({ maxUsd: 0.3 });
    context.expect(end).toMatchObject({ end: 'failed', overBudget: true });
    context.expect(usd).toBeGreaterThanOrEqual(0.3);
  });

  test("Claude Code runs a trusted slash command of the user's, with the given tools only", async (context) => {
    const { expect } = context;
    const script = [{ shell: 'node -e "0"' }, { shell: 'git init' }, { text: 'Done.' }];
    const { run, home, sent } = await setUp(context, 'claude', script);
    fs.mkdirSync(path.join(home, '.claude/commands'), { recursive: true });
    fs.writeFileSync(path.join(home, '.claude/commands/ship.md'), 'EXPANDED for $ARGUMENTS');
    const { end } = await run({ prompt: '/ship issue-42', trusted: { allowedTools: ['Bash(node *)'] } });
    expect(sent()).toContain('EXPANDED for issue-42');
    expect(end).toEqual({ end: 'succeeded', report: 'Done.\n\nDenied tools:\n\n- `Bash git init`\n' });
  });

  test.for(AGENTS)('%s fails when its MCP server cannot start', async (agent, context) => {
    const { run, model } = await setUp(context, agent);
    const { end } = await run({ mcp: { name: 'intray', url: `${model.url}/mcp`, tokenVariable: 'HOME' } });
    context.expect(end).toMatchObject({ end: 'failed', cause: context.expect.stringMatching(/MCP server/) });
  });
});
