// opencode has a login, or a key in the environment, for each provider. A model's name begins with its provider's.
import path from 'node:path';
import type { Environment } from '../../sys/secrets/variables.js';
import {
  byKey,
  byLogin,
  type Choices,
  CLOUD_VARIABLES,
  type Cloud,
  homeOf,
  jsonIn,
  type Login,
  textIn,
} from './login.js';

const KEYS: Record<string, string[]> = {
  ...Object.fromEntries(
    'anthropic openai openrouter groq mistral deepseek xai opencode'
      .split(' ')
      .map((provider) => [provider, [`${provider.toUpperCase()}_API_KEY`]]),
  ),
  'opencode-go': ['OPENCODE_API_KEY'],
  google: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY'],
};

/** By the start of the provider's name. These variables open more than a model, so only its users get them. */
const CLOUDS: Record<string, RegExp> = {
  'amazon-bedrock': CLOUD_VARIABLES.aws,
  'google-vertex': CLOUD_VARIABLES.google,
  azure: CLOUD_VARIABLES.azure,
  cloudflare: /^(CLOUDFLARE_|CF_AIG_TOKEN$)/,
  'sap-ai-core': /^AICORE_/,
};

export const opencodeLogin: Login = {
  variables(source, choices = {}) {
    const provider = providerOf(source, choices);
    const settings = settingsOf(source, choices.cwd);
    const isUsed = (cloud: string): boolean =>
      provider?.startsWith(cloud) ||
      new RegExp(`"${cloud}[\\w-]*["/]`).test(settings.replace(/"disabled_providers"[^\]]*/g, '')) ||
      Object.keys(loginsOf(source)).some((name) => name.startsWith(cloud));
    // A repository's settings must not be able to ask for any secret that they like.
    const quoted = settingsOf(source).match(/(?<=\{env:)\w+(?=\})/g) ?? [];
    const names = [...Object.values(KEYS).flat(), ...keysOf(provider), ...quoted];
    return [
      /^OPENCODE_(CONFIG|CONFIG_DIR|CONFIG_CONTENT|DISABLE_\w+)$/,
      new RegExp(`^(${names.join('|')})$`),
      ...Object.entries(CLOUDS).flatMap(([cloud, variables]) => (isUsed(cloud) ? variables : [])),
    ];
  },
  payer(env, choices) {
    const { keyVariable } = choices;
    const logins = loginsOf(env);
    const chosen = providerOf(env, choices);
    if (keyVariable && env[keyVariable]) {
      const provider = chosen ?? Object.keys(KEYS).find((name) => keysOf(name).includes(keyVariable));
      // It prefers a login to a key, so the key is handed over as the login.
      const asLogin = provider && JSON.stringify({ [provider]: { type: 'api', key: env[keyVariable] } });
      return byKey(keyVariable, asLogin ? { OPENCODE_AUTH_CONTENT: asLogin } : {});
    }
    const settings = settingsOf(env, choices.cwd);
    const exported = (providers: string[]): string[] => providers.flatMap(keysOf).filter((name) => env[name]);
    const loggedIn = Object.keys(logins).filter((name) => !chosen || name === chosen);
    if (loggedIn.length > 0) return byLogin(exported(loggedIn).filter((name) => !settings.includes(`{env:${name}}`)));
    const [key] = exported(chosen ? [chosen] : Object.keys(KEYS));
    return key || !chosen ? byKey(key) : { name: `the provider "${chosen}"` };
  },
};

/** Most providers name their key after themselves: `togetherai` has TOGETHER_API_KEY. */
function keysOf(provider: string | undefined): string[] {
  const word = /^[a-z\d]+/.exec(provider ?? '')?.[0].toUpperCase();
  if (!provider || !word) return [];
  return KEYS[provider] ?? [...new Set([word, word.replace(/AI$/, '')])].map((name) => `${name}_API_KEY`);
}

/** Those of a provider or a model whose logins may lie in files. */
export function cloudsOf(provider: string | undefined): Cloud[] {
  const [, used] = Object.entries(CLOUDS).find(([start]) => provider?.startsWith(start)) ?? [];
  return (Object.keys(CLOUD_VARIABLES) as Cloud[]).filter((cloud) => CLOUD_VARIABLES[cloud] === used);
}

export function providerOf(env: Environment, { model, cwd }: Choices): string | undefined {
  const configured = settingsOf(env, cwd).match(/(?<="model"\s*:\s*")[^"]+/g);
  return /^[^/]+(?=\/)/.exec(model ?? configured?.at(-1) ?? '')?.[0];
}

export function loginsOf(env: Environment): Record<string, unknown> {
  const data = env.XDG_DATA_HOME || path.join(homeOf(env), '.local', 'share');
  return jsonIn(path.join(data, 'opencode', 'auth.json'));
}

/** The text of all its settings, less lines that are comments. Later ones override earlier ones. */
function settingsOf(env: Environment, cwd?: string): string {
  const files = [
    ...settingsFiles(env),
    ...[cwd, cwd && path.join(cwd, '.opencode'), env.OPENCODE_CONFIG_DIR].flatMap(settingsIn),
  ];
  return [...files.map(textIn), env.OPENCODE_CONFIG_CONTENT].join('\n').replace(/^\s*\/\/.*/gm, '');
}

/** The user's own, which a project's override. */
export function settingsFiles(env: Environment): string[] {
  const own = path.join(env.XDG_CONFIG_HOME || path.join(homeOf(env), '.config'), 'opencode');
  return [path.join(own, 'config.json'), ...settingsIn(own), ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : [])];
}

export function settingsIn(directory: string | undefined): string[] {
  return directory ? ['opencode.json', 'opencode.jsonc'].map((name) => path.join(directory, name)) : [];
}
