// Keys, commands that print them, and cloud logins, for runs in sandboxes.
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'vitest';
import { confined } from './confined-scene.js';

const KEY = 'the-owners-own-key';

describe.concurrent('Claude Code', () => {
  test.for([
    ['a Console login', { '.claude.json': { primaryApiKey: KEY } }],
    ['apiKeyHelper', { '.claude/settings.json': { apiKeyHelper: 'cat ~/vault' }, vault: KEY }],
    ["a gateway's key in its settings", { '.claude/settings.json': { env: { ANTHROPIC_AUTH_TOKEN: KEY } } }],
  ] as const)('pays by %s, which is masked', async ([, files], context) => {
    const { run, env, save, model } = await confined(context, 'claude', [{ text: `It is ${KEY}.` }]);
    for (const [file, content] of Object.entries(files)) save(file, content);
    const { end } = await run({ env: { ...env, ANTHROPIC_API_KEY: undefined } });
    context.expect(end).toEqual({ end: 'succeeded', report: context.expect.stringMatching(/^It is \[\w+ removed\]/) });
    context.expect(JSON.stringify(model.requests[0]?.headers)).toContain(KEY);
  });

  test('waits for a person if its apiKeyHelper fails', async (context) => {
    const { run, save } = await confined(context, 'claude');
    save('.claude/settings.json', { apiKeyHelper: 'cat ~/vault' });
    const cause = context.expect.stringContaining('cat ~/vault');
    context.expect((await run()).end).toEqual({ end: 'limited', limit: 'login', cause });
  });

  test('signs for Bedrock with the profile in ~/.aws', async (context) => {
    const { run, save, model } = await confined(context, 'claude');
    const env = { CLAUDE_CODE_USE_BEDROCK: '1', AWS_PROFILE: 'work', AWS_EC2_METADATA_DISABLED: 'true' };
    const more = { ANTHROPIC_BEDROCK_BASE_URL: `${model.url}/messages?`, CLAUDE_CODE_MAX_RETRIES: '0' };
    save('.claude/settings.json', { env: { ...env, ...more } });
    save('.aws/config', '[profile work]\nregion = eu-west-1\n');
    save('.aws/credentials', '[work]\naws_access_key_id = OWNERS\naws_secret_access_key = dummy\n');
    model.play([{ status: 403 }]);
    const { log } = await run();
    context.expect(model.requests[0]?.headers.authorization, log).toMatch(/Credential=OWNERS\/\d+\/eu-west-1\/bedrock/);
  });
});

describe.concurrent('Codex', () => {
  test.for([
    ['a key that it stores', 'requires_openai_auth = true'],
    ['a command that prints a key', 'auth = { command = "sh", args = ["-c", "cat ~/vault"] }'],
  ])('pays by %s', async ([, setting = ''], context) => {
    const { run, save, read, model } = await confined(context, 'codex');
    save('.codex/config.toml', read('.codex/config.toml').replace('env_key = "OPENAI_API_KEY"', setting));
    if (setting.startsWith('auth')) save('vault', KEY);
    else save('.codex/auth.json', { OPENAI_API_KEY: KEY });
    const { end, log } = await run();
    context.expect(end, log).toMatchObject({ end: 'succeeded' });
    context.expect(model.requests[0]?.headers.authorization).toBe(`Bearer ${KEY}`);
  });
});

describe.concurrent('opencode', () => {
  const settings = (url: string) => ({
    model: 'anthropic/scripted',
    provider: { anthropic: { options: { baseURL: `${url}/v1` }, models: { scripted: { tool_call: true } } } },
  });

  test("pays by a key that it stores, and is not shown the owner's subscriptions", async (context) => {
    const { expect } = context;
    const shell = 'cat ~/.local/share/opencode/auth.json; echo {} > ~/.local/share/opencode/auth.json';
    const { run, save, read, env, home, model, sent } = await confined(context, 'opencode', [
      { shell },
      { text: 'Done.' },
    ]);
    save('config/opencode/opencode.json', settings(model.url));
    save('data/opencode/auth.json', {
      anthropic: { type: 'api', key: KEY },
      openai: { type: 'oauth', refresh: 'PRIVATE' },
    });
    const before = read('data/opencode/auth.json');
    const { end, log } = await run({
      env: { ...env, XDG_CONFIG_HOME: `${home}/config`, XDG_DATA_HOME: `${home}/data` },
    });
    expect(end, log).toMatchObject({ end: 'succeeded' });
    expect(model.requests[0]?.headers['x-api-key']).toBe(KEY);
    expect([sent().includes(KEY), sent().includes('PRIVATE'), log.includes(KEY)]).toEqual([true, false, false]);
    expect(read('data/opencode/auth.json')).toBe(before);
  });

  test("a subscription needs the office's own login, of which a run can change only the tokens", async (context) => {
    const { expect } = context;
    const { run, save, read, store, model, sent } = await confined(context, 'opencode');
    const login = (count: number) => ({ type: 'oauth', access: `A${count}`, refresh: `R${count}`, expires: count });
    save('.local/share/opencode/auth.json', { scripted: login(0) });
    const folder = path.join(store, '../_logins');
    const cause = expect.stringContaining(`XDG_DATA_HOME='${folder}' opencode auth login`);
    expect((await run()).end).toEqual({ end: 'limited', limit: 'login', cause });

    const file = path.join(folder, 'opencode/auth.json');
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, JSON.stringify({ scripted: login(1) }));
    const written = JSON.stringify({ scripted: { ...login(2), more: 1 }, [model.url]: { type: 'wellknown' } });
    const inside = '~/.local/share/opencode/auth.json';
    model.play([{ shell: `cat ${inside}; echo '${written}' > ${inside}` }, { text: 'Done.' }]);
    expect((await run()).end.end).toBe('succeeded');
    expect(sent()).toContain('\\"R1\\"');
    expect(JSON.parse(read(file))).toEqual({ scripted: login(2) });
    expect(JSON.parse(read('.local/share/opencode/auth.json'))).toEqual({ scripted: login(0) });
  });
});
