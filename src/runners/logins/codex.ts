// Codex prefers CODEX_API_KEY to its login. It reads OPENAI_API_KEY only for a provider whose `env_key` names it.
import path from 'node:path';
import { parse } from 'smol-toml';
import type { Environment } from '../../sys/secrets/variables.js';
import { type Ask, byKey, byLogin, CLOUD_VARIABLES, homeOf, jsonIn, type Login, textIn, unset } from './login.js';

const KEY = 'CODEX_API_KEY';
export const LOGIN_TOKEN = 'CODEX_ACCESS_TOKEN';

type Config = {
  model_provider?: string;
  model_providers?: Record<string, { env_key?: string; requires_openai_auth?: boolean }>;
  cli_auth_credentials_store?: string;
};

export const codexLogin: Login = {
  variables: (source) => [
    /^(OPENAI_\w+|AZURE_OPENAI_API_KEY|CODEX_(HOME|API_KEY|ACCESS_TOKEN|CA_CERTIFICATE))$/,
    ...(providerOf(source).startsWith('amazon-bedrock') ? [CLOUD_VARIABLES.aws] : []),
  ],
  async payer(env, { keyVariable }, ask) {
    if (keyVariable && env[keyVariable])
      return byKey(keyVariable, { [KEY]: keyVariable === LOGIN_TOKEN ? undefined : env[keyVariable] });
    const [provider, providers] = [providerOf(env), Object.values(configOf(env).model_providers ?? {})];
    const keys = env[KEY] && !providers.some(({ env_key }) => env_key === KEY) ? [KEY] : [];
    const payer = (await hasLogin({ ...env, ...unset(keys) }, ask)) ? byLogin(keys) : byKey(env[KEY] && KEY);
    const usesLogin = provider === 'openai' || providers.some(({ requires_openai_auth }) => requires_openai_auth);
    return usesLogin ? payer : { env: payer.env, name: `the provider "${provider}" in Codex's own settings` };
  },
};

export function codexDirectory(env: Environment): string {
  return env.CODEX_HOME || path.join(homeOf(env), '.codex');
}

/** Undefined if Codex would not read it either. */
export function configIn(file: string): Config | undefined {
  try {
    return parse(textIn(file));
  } catch {
    return undefined;
  }
}

function configOf(env: Environment): Config {
  return configIn(path.join(codexDirectory(env), 'config.toml')) ?? {};
}

export function providerOf(env: Environment): string {
  return String(configOf(env).model_provider ?? 'openai');
}

export function hasLoginFile(env: Environment): boolean {
  const stored = jsonIn(path.join(codexDirectory(env), 'auth.json'));
  return Boolean(stored.tokens || stored.OPENAI_API_KEY);
}

async function hasLogin(env: Environment, ask: Ask): Promise<boolean> {
  if (env[LOGIN_TOKEN] || hasLoginFile(env)) return true;
  const mayUseKeyring = (configOf(env).cli_auth_credentials_store ?? 'file') !== 'file';
  return mayUseKeyring && ask(['login', 'status'], env);
}
