// Claude Code prefers any exported key to its login.
import path from 'node:path';
import type { Environment } from '../../sys/secrets/variables.js';
import { parseLine } from '../agent/lines.js';
import { type Ask, byKey, byLogin, type Choices, CLOUD_VARIABLES, homeOf, type Login, textIn, unset } from './login.js';

/** In the order in which Claude Code prefers them. */
const KEYS = ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY'];
const LOGIN_TOKEN = 'CLAUDE_CODE_OAUTH_TOKEN';
const MANAGED = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

export const CLOUDS = [
  { flag: 'CLAUDE_CODE_USE_BEDROCK', name: 'Amazon Bedrock', variables: CLOUD_VARIABLES.aws },
  { flag: 'CLAUDE_CODE_USE_MANTLE', name: 'Amazon Bedrock', variables: CLOUD_VARIABLES.aws },
  { flag: 'CLAUDE_CODE_USE_ANTHROPIC_AWS', name: 'AWS', variables: CLOUD_VARIABLES.aws },
  { flag: 'CLAUDE_CODE_USE_VERTEX', name: 'Google Vertex AI', variables: CLOUD_VARIABLES.google },
  { flag: 'CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD', name: 'Google Cloud', variables: CLOUD_VARIABLES.google },
  { flag: 'CLAUDE_CODE_USE_FOUNDRY', name: 'Microsoft Foundry', variables: CLOUD_VARIABLES.azure },
];

type Settings = { env?: Record<string, unknown>; apiKeyHelper?: string };

export const claudeLogin: Login = {
  variables: (source, choices = {}) => [
    /^(ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|API_TIMEOUT_MS|DISABLE_(TELEMETRY|AUTOUPDATER|ERROR_REPORTING))$/,
    /^CLAUDE_CODE_(OAUTH_TOKEN|(USE|SKIP|MAX|DISABLE|CLIENT)_\w+)$/,
    ...cloudsOf({ ...source, ...settingsOf(source, choices).env }).map(({ variables }) => variables),
  ],
  async payer(env, choices, ask) {
    const settings = settingsOf(env, choices);
    const inForce = { ...env, ...settings.env };
    const [cloud] = cloudsOf(inForce);
    if (cloud) return { name: cloud.name };
    if (KEYS.some((name) => settings.env?.[name])) return { name: "the key in Claude Code's own settings" };
    const { keyVariable } = choices;
    if (keyVariable && env[keyVariable]) {
      const readAs = [...KEYS, LOGIN_TOKEN].includes(keyVariable) ? keyVariable : 'ANTHROPIC_API_KEY';
      return byKey(keyVariable, { ...unset(KEYS), [readAs]: env[keyVariable] });
    }
    const keys = KEYS.filter((name) => env[name]);
    // A gateway's key is no stray, and the login must not go there in its place.
    if (keys[0] && isGateway(inForce.ANTHROPIC_BASE_URL)) return byKey(keys[0]);
    if (settings.apiKeyHelper) return { name: "the apiKeyHelper in Claude Code's own settings", env: unset(keys) };
    return (await hasLogin({ ...env, ...unset(keys) }, ask)) ? byLogin(keys) : byKey(keys[0]);
  },
};

export function claudeDirectory(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || path.join(homeOf(env), '.claude');
}

function cloudsOf(env: Record<string, unknown>): typeof CLOUDS {
  return CLOUDS.filter(({ flag }) => /^(1|true|yes|on)$/i.test(String(env[flag]).trim()));
}

/** Later files override earlier ones, and their `env` overrides the environment. */
function settingsOf(env: Environment, { cwd, args = [] }: Choices): Settings {
  const given = args.flatMap(
    (arg, index) => (args[index - 1] === '--settings' ? arg : /^--settings=(.*)/s.exec(arg)?.[1]) ?? [],
  );
  const ofProject = cwd ? ['settings.json', 'settings.local.json'].map((name) => path.join(cwd, '.claude', name)) : [];
  const all: Settings[] = [
    path.join(claudeDirectory(env), 'settings.json'),
    ...ofProject,
    ...given,
    path.join(MANAGED, 'managed-settings.json'),
  ].map((source) => parseLine(source) ?? parseLine(textIn(path.resolve(cwd ?? '', source))) ?? {});
  return all.reduce((merged, next) => Object.assign(merged, next, { env: { ...merged.env, ...next.env } }), {});
}

function isGateway(url: unknown): boolean {
  if (typeof url !== 'string' || !URL.canParse(url)) return false;
  return !/^(api\.anthropic\.com|localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

async function hasLogin(env: Environment, ask: Ask): Promise<boolean> {
  const stored: { claudeAiOauth?: { accessToken?: string } } | undefined = parseLine(
    textIn(path.join(claudeDirectory(env), '.credentials.json')),
  );
  // A Console login is a key that Claude Code made for itself.
  const state: { primaryApiKey?: string } | undefined = parseLine(
    textIn(path.join(env.CLAUDE_CONFIG_DIR || homeOf(env), '.claude.json')),
  );
  if (env[LOGIN_TOKEN] || stored?.claudeAiOauth?.accessToken || state?.primaryApiKey) return true;
  // There the login is in the keychain.
  return process.platform === 'darwin' && state !== undefined && ask(['auth', 'status'], env);
}
