// Codex prefers CODEX_API_KEY to its login. It reads OPENAI_API_KEY only for a provider whose `env_key` names it.
import path from 'node:path';
import type { Environment } from '../../sys/secrets/variables.js';
import { parseLine } from '../agent/lines.js';
import { type Ask, byKey, byLogin, CLOUD_VARIABLES, homeOf, type Login, textIn, unset } from './login.js';

const KEY = 'CODEX_API_KEY';
const LOGIN_TOKEN = 'CODEX_ACCESS_TOKEN';

export const codexLogin: Login = {
  variables: (source) => [
    /^(OPENAI_\w+|AZURE_OPENAI_API_KEY|CODEX_(HOME|API_KEY|ACCESS_TOKEN|CA_CERTIFICATE))$/,
    ...(settingOf(source, 'model_provider')?.startsWith('amazon-bedrock') ? [CLOUD_VARIABLES.aws] : []),
  ],
  async payer(env, { keyVariable }, ask) {
    if (keyVariable && env[keyVariable])
      return byKey(keyVariable, { [KEY]: keyVariable === LOGIN_TOKEN ? undefined : env[keyVariable] });
    const provider = settingOf(env, 'model_provider') ?? 'openai';
    const keys = env[KEY] && !new RegExp(`env_key\\s*=\\s*["']${KEY}["']`).test(configOf(env)) ? [KEY] : [];
    const payer = (await hasLogin({ ...env, ...unset(keys) }, ask)) ? byLogin(keys) : byKey(env[KEY] && KEY);
    const usesLogin = provider === 'openai' || /requires_openai_auth\s*=\s*true/.test(configOf(env));
    return usesLogin ? payer : { ...payer, name: `the provider "${provider}" in Codex's own settings` };
  },
};

export function codexDirectory(env: Environment): string {
  return env.CODEX_HOME || path.join(homeOf(env), '.codex');
}

function configOf(env: Environment): string {
  return textIn(path.join(codexDirectory(env), 'config.toml'));
}

/** A string that stands before the first table. */
function settingOf(env: Environment, key: string): string | undefined {
  const [top = ''] = configOf(env).split(/^\s*\[/m);
  return new RegExp(`^\\s*${key}\\s*=\\s*["']([^"']+)`, 'm').exec(top)?.[1];
}

async function hasLogin(env: Environment, ask: Ask): Promise<boolean> {
  const stored: { tokens?: object; OPENAI_API_KEY?: string } | undefined = parseLine(
    textIn(path.join(codexDirectory(env), 'auth.json')),
  );
  if (env[LOGIN_TOKEN] || stored?.tokens || stored?.OPENAI_API_KEY) return true;
  const mayUseKeyring = (settingOf(env, 'cli_auth_credentials_store') ?? 'file') !== 'file';
  return mayUseKeyring && ask(['login', 'status'], env);
}
