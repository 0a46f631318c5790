import { test } from 'vitest';
import { setUp } from './runner-scene.js';

const base64 = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
const idToken = `${base64({ alg: 'none' })}.${base64({ 'https://api.openai.com/auth': { chatgpt_plan_type: 'plus' } })}.x`;

/** Settings with which each CLI treats the scripted model as a provider that takes both logins and keys. */
const CASES = {
  claude: () => ({
    keys: { ANTHROPIC_API_KEY: 'EXPORTED', ANTHROPIC_AUTH_TOKEN: 'EXPORTED' },
    settings: {},
    login: {
      '.claude/.credentials.json': {
        claudeAiOauth: { accessToken: 'LOGIN', expiresAt: Date.now() + 3600_000, scopes: ['user:inference'] },
      },
    },
  }),
  codex: (url: string) => ({
    keys: { CODEX_API_KEY: 'EXPORTED', OPENAI_API_KEY: 'EXPORTED' },
    settings: {
      '.codex/config.toml': [
        'model = "scripted"',
        'model_provider = "scripted"',
        `chatgpt_base_url = "${url}"`,
        'analytics.enabled = false',
        'features = { plugins = false, apps = false, enable_request_compression = false }',
        `model_providers.scripted = { name = "scripted", base_url = "${url}/v1", requires_openai_auth = true }`,
      ].join('\n'),
    },
    login: {
      '.codex/auth.json': {
        tokens: { id_token: idToken, access_token: 'LOGIN', refresh_token: 'none', account_id: 'account' },
        last_refresh: new Date().toISOString(),
      },
    },
  }),
  opencode: (url: string) => ({
    keys: { ANTHROPIC_API_KEY: 'EXPORTED' },
    settings: {
      '.config/opencode/opencode.json': {
        model: 'anthropic/scripted',
        provider: { anthropic: { options: { baseURL: `${url}/v1` }, models: { scripted: { tool_call: true } } } },
      },
    },
    login: { '.local/share/opencode/auth.json': { anthropic: { type: 'api', key: 'LOGIN' } } },
  }),
};

test.concurrent.for(['claude', 'codex', 'opencode'] as const)(
  '%s pays with the key that is named, or else with its login, or else with an exported key',
  async (agent, context) => {
    const { run, env, model, save } = await setUp(context, agent);
    const { keys, settings, login } = CASES[agent](model.url);
    const saveAll = (files: object) => Object.entries(files).map(([file, content]) => save(file, content));
    async function payers(keyVariable?: string) {
      const { end } = await run({ env: { ...env, ...keys, WORK_KEY: 'NAMED' }, keyVariable });
      context.expect(end).toMatchObject({ end: 'succeeded' });
      return [...new Set(JSON.stringify(model.requests.at(-1)?.headers).match(/LOGIN|EXPORTED|NAMED/g))];
    }
    saveAll(settings);
    context.expect(await payers()).toEqual(['EXPORTED']);
    saveAll(login);
    context.expect(await payers()).toEqual(['LOGIN']);
    context.expect(await payers('WORK_KEY')).toEqual(['NAMED']);
  },
);
