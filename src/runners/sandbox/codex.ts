// What Codex needs inside a sandbox.

import path from 'node:path';
import { DAY, SECOND } from '../../sys/clock.js';
import { list } from '../../sys/read.js';
import { isWithin, type Mount, readable } from '../../sys/sandbox/sandbox.js';
import type { Environment } from '../../sys/secrets/variables.js';
import { may } from '../agent/cli.js';
import { parseLine } from '../agent/lines.js';
import { findRollout } from '../codex-rollout.js';
import { codexDirectory, configIn, hasLoginFile, LOGIN_TOKEN, providerOf } from '../logins/codex.js';
import type { RunSpec } from '../runner.js';
import { cloudFiles, namedFiles } from './cloud-files.js';
import { type Data, dataOf, fresh, LENT, type LentLogin, type NeedsOf, only } from './needs.js';

const MODEL_SETTINGS = [
  /^model(_(providers?|reasoning_\w+|supports_\w+|verbosity|context_window|auto_compact_\w+|catalog_json))?$/,
  /^(profile|service_tier|oss_provider|(openai|chatgpt)_base_url|forced_\w+)$/,
  // Whoever has opted out stays so.
  /^(analytics|feedback|check_for_update_on_startup)$/,
];
const IN_A_FILE = 'cli_auth_credentials_store=file';
/** When Codex refreshes a token that does not say when it expires. */
const REFRESHED_AFTER_MS = 8 * DAY;

type Spec = Parameters<NeedsOf>[0];

export const codexNeeds: NeedsOf = (spec, payer, { home }) => {
  const { env } = spec;
  const [own, inside] = [codexDirectory(env), path.join(home, '.codex')];
  const names = ['config.toml', ...list(own).filter((name) => name.endsWith('.config.toml'))];
  const files = Object.fromEntries(names.map((name) => [name, modelSettings(configIn(path.join(own, name)))]));
  const provider = spec.server ? '' : providerOf(env);
  const keyCommands = takeKeyCommand(dataOf(dataOf(files['config.toml']?.model_providers)[provider]));
  const needsLogin = payer.isLogin && !env[LOGIN_TOKEN];
  return {
    obstacle: obstacleOf(env, needsLogin),
    files,
    keyCommands,
    login: needsLogin ? loginOf(env) : undefined,
    mounts: [
      ...fresh(inside),
      ...cloudFiles(provider.startsWith('amazon-bedrock') ? ['aws'] : [], env),
      ...namedFiles(env.CODEX_CA_CERTIFICATE, ...Object.values(files).map((file) => file.model_catalog_json)),
      ...(may(spec, 'edit') ? [] : readOnlyWork(spec)),
    ],
    links: [...names, 'auth.json'].map((name) => ({ path: path.join(inside, name), target: `${LENT}/${name}` })),
    env: { CODEX_HOME: inside },
    probe:
      may(spec, 'shell') && !may(spec, 'web')
        ? {
            args: ['sandbox', ...asOptions(confinedSettings(spec)), '--', 'true'],
            obstacle: `Codex cannot keep its shell off the network here. Update it, or add "web" to the role's "tools".`,
          }
        : undefined,
    conversations: {
      inside: path.join(inside, 'sessions'),
      earlier(session) {
        const folder = path.join(own, 'sessions');
        return { folder, file: findRollout(folder, session) };
      },
    },
  };
};

/**
 * The files are guarded by intray's sandbox, inside which Codex's own fails for root. Asked to guard only the network,
 * Codex makes no second sandbox, but filters the shell's system calls.
 */
export function confinedSettings(spec: Pick<RunSpec, 'tools'>): Data {
  const offline = {
    default_permissions: 'offline',
    'permissions.offline.filesystem.:root': 'write',
    'permissions.offline.network.enabled': false,
  };
  return {
    ...(may(spec, 'web') ? { sandbox_mode: 'danger-full-access' } : offline),
    // These come with the owner's account.
    'features.plugins': false,
    'features.apps': false,
  };
}

/** Strings, lists and flags are the same in TOML as in JSON. */
export function asOptions(settings: Data): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${JSON.stringify(value)}`]);
}

function obstacleOf(env: Environment, needsLogin: boolean | undefined): string | undefined {
  const config = path.join(codexDirectory(env), 'config.toml');
  // Without its settings, the work would go to another provider.
  if (!configIn(config)) return `Codex's settings are not valid TOML. Correct ${config}.`;
  if (!needsLogin || hasLoginFile(env)) return undefined;
  return `Codex keeps its login in a keyring, which a sandbox cannot use. Run "codex login -c ${IN_A_FILE}".`;
}

function readOnlyWork({ cwd, writable = [], sandbox }: Spec): Mount[] {
  const folders = [cwd, ...writable];
  const within = (sandbox?.mounts ?? []).filter(
    (mount) => mount.access === 'write' && folders.some((folder) => isWithin(folder, mount.path)),
  );
  return [...readable(...folders), ...within.map((mount): Mount => ({ ...mount, access: 'read' }))];
}

function modelSettings(config: unknown): Data {
  const { features, profiles } = dataOf(config);
  const ofProfiles = Object.entries(dataOf(profiles)).map(([name, profile]) => [name, modelSettings(profile)]);
  return {
    ...only(config, ...MODEL_SETTINGS),
    features: only(features, /^enable_request_compression$/),
    ...(ofProfiles.length > 0 && { profiles: Object.fromEntries(ofProfiles) }),
  };
}

/** If a command prints the provider's key, changes the provider to read what it printed outside. */
function takeKeyCommand(provider: Data): Record<string, string[]> {
  const { command, args = [] } = dataOf(provider.auth);
  if (!command) return {};
  provider.auth = { command: 'cat', args: [`${LENT}/key`] };
  return { key: [command, args].flat().map(String) };
}

function loginOf(env: Environment): LentLogin {
  return {
    original: path.join(codexDirectory(env), 'auth.json'),
    name: 'auth.json',
    read(stored) {
      const tokens = dataOf(stored.tokens);
      if (!tokens.refresh_token) return { copy: stored };
      const claims = Buffer.from(String(tokens.access_token).split('.')[1] ?? '', 'base64url').toString();
      const { exp } = dataOf(parseLine(claims));
      return {
        copy: { ...stored, tokens: { ...tokens, refresh_token: '' } },
        expiresAt: exp ? Number(exp) * SECOND : Date.parse(String(stored.last_refresh)) + REFRESHED_AFTER_MS,
      };
    },
    refreshArgs: ['debug', 'models', '-c', IN_A_FILE],
  };
}
