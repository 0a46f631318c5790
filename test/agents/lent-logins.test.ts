// The owner's login, lent to runs in sandboxes.
import fs from 'node:fs';
import path from 'node:path';
import { describe, type TestContext, test } from 'vitest';
import { confined } from './confined-scene.js';
import type { ModelRequest, Step } from './model-server.js';
import { ID_TOKEN, SCOPES, startTokenServer, type Tokens, tokensOf } from './token-server.js';

const LOGINS = {
  claude: {
    file: 'elsewhere/.credentials.json',
    of: ({ access, refresh, expiresAt }: Tokens) => ({
      claudeAiOauth: { accessToken: access, refreshToken: refresh, expiresAt, scopes: SCOPES },
      mcpOAuth: { own: { refreshToken: 'REFRESH-TOKEN-0' } },
    }),
  },
  codex: {
    file: 'elsewhere/auth.json',
    of: ({ access, refresh }: Tokens) => ({
      tokens: { id_token: ID_TOKEN, access_token: access, refresh_token: refresh, account_id: 'account' },
      last_refresh: new Date().toISOString(),
    }),
  },
};

const tokenOf = ({ headers }: ModelRequest) => /ACCESS\d+/.exec(headers.authorization ?? '')?.[0];
const hasCalled = ({ text }: ModelRequest) => /"(tool_result|function_call_output)"/.test(text);
const REFUSED: Step = { status: 401, error: { type: 'authentication_error', message: 'Invalid token' } };

/** The owner keeps the CLI's folder in an unusual place. */
async function loggedIn(context: TestContext, agent: keyof typeof LOGINS) {
  const scene = await confined(context, agent);
  const { root, home, model, save } = scene;
  const service = await startTokenServer(context, root);
  const folder = path.join(home, 'elsewhere');
  const env = { ...scene.env, ...service.env, CLAUDE_CONFIG_DIR: folder, CODEX_HOME: folder };
  const config = [
    'model = "scripted"',
    'model_provider = "scripted"',
    `chatgpt_base_url = "${model.url}"`,
    'analytics.enabled = false',
    'features = { plugins = false, enable_request_compression = false }',
    `model_providers.scripted = { name = "scripted", base_url = "${model.url}/v1", requires_openai_auth = true }`,
  ];
  save('elsewhere/config.toml', config.join('\n'));
  const { file, of } = LOGINS[agent];
  return {
    ...scene,
    ...service,
    file,
    run: () => scene.run({ env }),
    logIn(tokens: Tokens) {
      save(`${file}.new`, of(tokens));
      fs.renameSync(path.join(home, `${file}.new`), path.join(home, file));
    },
    isValid: (request: ModelRequest) => tokenOf(request) === `ACCESS${service.issued.length}`,
  };
}

describe.concurrent.for(['claude', 'codex'] as const)('%s', (agent) => {
  test("a run uses the owner's login, and can neither read its refresh token nor change it", async (context) => {
    const { expect } = context;
    const { run, logIn, issue, spent, model, read, file, sent, store } = await loggedIn(context, agent);
    logIn(issue());
    const before = read(file);
    const name = path.basename(file);
    const places = `~/${file} ~/.${agent}/${name} /run/lent/${name}`;
    const shell = `cat ${places}; grep -rhoa 'REFRESH.TOKEN.[0-9]' ~ /run /tmp /proc/*/environ; for f in ${places}; do echo '{}' > $f; done`;
    const modes: number[] = [];
    model.play((request) => {
      const lent = path.join(store, 'lent');
      modes.push(...fs.readdirSync(lent).map((name) => fs.statSync(path.join(lent, name)).mode & 0o777));
      return hasCalled(request) ? { text: 'Done.' } : { shell };
    });
    const { end, log } = await run();
    expect(end, log).toMatchObject({ end: 'succeeded' });
    expect(model.requests.map(tokenOf)).toEqual(['ACCESS1', 'ACCESS1']);
    expect(sent()).toContain('Read-only file system');
    expect(sent()).toContain('ACCESS1');
    expect(sent()).not.toContain('REFRESH-TOKEN');
    expect(log).toMatch(/\[access_?token removed\]/i);
    expect(log).not.toContain('ACCESS1');
    expect([read(file), spent, modes]).toEqual([before, [], [0o700, 0o700]]);
  });

  test('three runs at once go on through a refresh, which is made once', async (context) => {
    const { expect } = context;
    const { run, logIn, issue, spent, model, read, file, home, isValid } = await loggedIn(context, agent);
    logIn(issue());
    let waiting = 0;
    model.play(async (request) => {
      if (!isValid(request)) return REFUSED;
      if (hasCalled(request)) return { text: 'Done.' };
      // With all three under way, the token's last minutes come.
      if (++waiting === 3) logIn(tokensOf(1, Date.now() + 200_000));
      await expect.poll(() => spent.length).toBeGreaterThan(0);
      return { shell: 'true' };
    });
    const results = await Promise.all([run(), run(), run()]);
    for (const { end, log } of results) expect(end, log).toEqual({ end: 'succeeded', report: 'Done.' });
    expect(spent).toEqual(['REFRESH-TOKEN-1']);
    expect(read(file)).toContain('REFRESH-TOKEN-2');
    expect(fs.readdirSync(path.join(home, 'elsewhere')).join()).not.toContain('intray');
  });

  test('a login that has expired is refreshed before the run, with no call of the model', async (context) => {
    const { run, logIn, issue, model } = await loggedIn(context, agent);
    logIn(issue(-1000));
    const { end, log } = await run();
    context.expect(end, log).toMatchObject({ end: 'succeeded' });
    context.expect(model.requests.map(tokenOf)).toEqual(['ACCESS2']);
  });

  test('a run that gave up just before the next token came is resumed, but not if none comes', async (context) => {
    const { expect } = context;
    const { run, logIn, issue, model, sent } = await loggedIn(context, agent);
    logIn(issue());
    let isReplaced = false;
    model.play((request) => {
      if (!hasCalled(request)) return { shell: 'true' };
      if (request.text.includes('login was renewed')) return { text: 'Done.' };
      if (!isReplaced) logIn(issue());
      isReplaced = true;
      return REFUSED;
    });
    const { end, log } = await run();
    expect(end, log).toEqual({ end: 'succeeded', report: 'Done.' });
    expect(sent()).toContain('Work.');
    model.play([REFUSED]);
    expect((await run()).end).toMatchObject({ end: 'limited', limit: 'login' });
  });
});
