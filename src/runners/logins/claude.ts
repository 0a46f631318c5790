// Claude Code prefers any exported key to its login.
import path from 'node:path';
import type { Environment } from '../../sys/secrets/variables.js';
import { parseLine } from '../agent/lines.js';
import {
  type Ask,
  byKey,
  byLogin,
  type Choices,
  CLOUD_VARIABLES,
  type Cloud,
  homeOf,
  jsonIn,
  type Login,
  textIn,
  unset,
} from './login.js';

/** In the order in which Claude Code prefers them. */
const KEYS = ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY'];
export const LOGIN_TOKEN = 'CLAUDE_CODE_OAUTH_TOKEN';
const MANAGED = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

export const CLOUDS: { flag: string; name: string; cloud: Cloud }[] = [
  { flag: 'CLAUDE_CODE_USE_BEDROCK', name: 'Amazon Bedrock', cloud: 'aws' },
  { flag: 'CLAUDE_CODE_USE_MANTLE', name: 'Amazon Bedrock', cloud: 'aws' },
  { flag: 'CLAUDE_CODE_USE_ANTHROPIC_AWS', name: 'AWS', cloud: 'aws' },
  { flag: 'CLAUDE_CODE_USE_VERTEX', name: 'Google Vertex AI', cloud: 'google' },
  { flag: 'CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD', name: 'Google Cloud', cloud: 'google' },
  { flag: 'CLAUDE_CODE_USE_FOUNDRY', name: 'Microsoft Foundry', cloud: 'azure' },
];

type Settings = { env?: Record<string, unknown>; apiKeyHelper?: string };

export const claudeLogin: Login = {
  variables: (source, choices = {}) => [
    /^(ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|API_TIMEOUT_MS|DISABLE_(TELEMETRY|AUTOUPDATER|ERROR_REPORTING))$/,
    /^CLAUDE_CODE_(OAUTH_TOKEN|(USE|SKIP|MAX|DISABLE|CLIENT)_\w+)$/,
    ...cloudsOf({ ...source, ...settingsOf(source, choices).env }).map(({ cloud }) => CLOUD_VARIABLES[cloud]),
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

export function cloudsOf(env: Record<string, unknown>): typeof CLOUDS {
  return CLOUDS.filter(({ flag }) => /^(1|true|yes|on)$/i.test(String(env[flag]).trim()));
}

/** Later files override earlier ones, and their `env` overrides the environment. */
export function settingsOf(env: Environment, { cwd, args }: Choices): Settings {
  const ofProject = cwd ? ['settings.json', 'settings.local.json'].map((name) => path.join(cwd, '.claude', name)) : [];
  const all: Settings[] = [
    path.join(claudeDirectory(env), 'settings.json'),
    ...ofProject,
    ...settingsArguments(args),
    path.join(MANAGED, 'managed-settings.json'),
  ].map((source) => parseLine(source) ?? parseLine(textIn(path.resolve(cwd ?? '', source))) ?? {});
  return all.reduce((merged, next) => Object.assign(merged, next, { env: { ...merged.env, ...next.env } }), {});
}

/** Each is a file's name, or JSON. */
export function settingsArguments(args: readonly string[] = []): string[] {
  return args.flatMap(
    (arg, index) => (args[index - 1] === '--settings' ? arg : /^--settings=(.*)/s.exec(arg)?.[1]) ?? [],
  );
}

function isGateway(url: unknown): boolean {
  if (typeof url !== 'string' || !URL.canParse(url)) return false;
  return !/^(api\.anthropic\.com|localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

export function credentialsFile(env: Environment): string {
  return path.join(claudeDirectory(env), '.credentials.json');
}

const stateFile = (env: Environment): string => path.join(env.CLAUDE_CONFIG_DIR || homeOf(env), '.claude.json');

/** A Console login is a key that Claude Code made for itself. */
export function consoleKeyOf(env: Environment): string | undefined {
  return jsonIn(stateFile(env)).primaryApiKey as string | undefined;
}

async function hasLogin(env: Environment, ask: Ask): Promise<boolean> {
  const stored: { claudeAiOauth?: { accessToken?: string } } = jsonIn(credentialsFile(env));
  if (env[LOGIN_TOKEN] || stored.claudeAiOauth?.accessToken || consoleKeyOf(env)) return true;
  // There the login is in the keychain.
  return process.platform === 'darwin' && textIn(stateFile(env)) !== '' && ask(['auth', 'status'], env);
}
