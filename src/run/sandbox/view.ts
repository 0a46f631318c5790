// What a role's runs see of the machine, and so what the code that they wrote does when it is installed and checked.

import os from 'node:os';
import path from 'node:path';
import { runnersOf } from '../../engine/pauses.js';
import type { Office } from '../../office/office.js';
import { resolveFrom } from '../../office/paths.js';
import type { Role } from '../../office/role.js';
import { isAgent } from '../../office/role.js';
import { unset } from '../../runners/logins/login.js';
import type { AgentName } from '../../runners/table.js';
import { agentClis } from '../../runners/table.js';
import { NOT_ALLOWED, tolerating } from '../../sys/errors.js';
import { packageRoot } from '../../sys/package.js';
import { findProgram } from '../../sys/processes/find-program.js';
import { readText, stat } from '../../sys/read.js';
import type { Link } from '../../sys/sandbox/resolve.js';
import { follow } from '../../sys/sandbox/resolve.js';
import type { Mount, Sandbox } from '../../sys/sandbox/sandbox.js';
import { isWithin, lasting, readable, writable } from '../../sys/sandbox/sandbox.js';
import { toolchainsOf } from '../../sys/sandbox/toolchains.js';
import { FORGE_TOKENS } from '../../sys/secrets/variables.js';
import { optionsOf } from '../agent.js';
import { underWork } from '../place.js';

/** Kept for each role, so that no install starts from nothing. They are not the owner's, which a run could poison. */
const CACHES = [
  '.npm/_cacache',
  '.cache',
  '.cargo/registry',
  '.cargo/git',
  'go/pkg/mod',
  '.m2/repository',
  '.gradle/caches',
  '.local/share/pnpm/store',
  '.yarn/berry/cache',
  '.bun/install/cache',
];

/** These say where the owner's settings and logins are. Inside, each is in its usual place in the fresh home. */
const PRIVATE_PLACES = [
  'XDG_CONFIG_HOME',
  'XDG_DATA_HOME',
  'XDG_STATE_HOME',
  'XDG_CACHE_HOME',
  'XDG_RUNTIME_DIR',
  'CLAUDE_CONFIG_DIR',
  'CODEX_HOME',
  'GH_CONFIG_DIR',
  'GNUPGHOME',
  'TMPDIR',
];

/** Hidden even from a role that is shown the whole home. */
const AGENTS_LOGINS = ['.claude', '.claude.json', '.codex', '.local/share/opencode'];

/** What only root may read. Its own sandbox is root too. */
const ROOTS_SECRETS = [
  '/etc/shadow',
  '/etc/shadow-',
  '/etc/gshadow',
  '/etc/gshadow-',
  '/etc/ssl/private',
  ...['rsa', 'ecdsa', 'ed25519'].map((kind) => `/etc/ssh/ssh_host_${kind}_key`),
];

/** Files that the environment names, and that programs need wherever they lie. */
const NAMED_FILES = [
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'NODE_EXTRA_CA_CERTS',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'JAVA_HOME',
  'ANDROID_HOME',
  'GOROOT',
  'RUSTUP_HOME',
];

/** In a fresh home they would look for a newer version of themselves at every call. */
const QUIET_TOOLS = { npm_config_update_notifier: 'false', PIP_DISABLE_PIP_VERSION_CHECK: '1' };

export const homesOf = (root: string): string => path.join(root, 'work', '_homes');

/** `store` names the folder of its caches and conversations. It sees what any of `roles` may. */
export function sandboxFor(office: Office, roles: Role[], store: string): Sandbox {
  const { root } = office;
  const { env } = process;
  // A service's user may have no home.
  const ownHome = os.homedir() !== '/' && stat(os.homedir())?.isDirectory() ? os.homedir() : '/tmp/home';
  const home = follow(ownHome).real;
  const place = { home, store: underWork(office, '_homes', store) };

  const repos = [...(office.reposFile.read().value?.values() ?? [])].flatMap((repo) => placesOfRepository(repo.path));
  const ofOffice = [root, ...['_shared', 'roles', 'work', '.git'].map((name) => path.join(root, name))];
  const ofOwner = [
    ...['.ssh', '.config/intray', '.config/gh'].map((name) => path.join(home, name)),
    ...AGENTS_LOGINS.map((name) => path.join(home, name)),
    ...PRIVATE_PLACES.flatMap((name) => env[name] ?? []),
  ];
  const fresh = ['/tmp', '/var/tmp', '/dev/shm', '/run', ownHome];
  const others = ['/home', '/root', ...ROOTS_SECRETS, ...ofOffice, ...repos].map((file) => follow(file).real);
  const freshPlaces = fresh.map((folder) => follow(folder).real);
  // In a fresh folder they are out of sight already, unless a role is given all of it.
  const given = roles
    .flatMap((role) => [...role.readable, ...role.writable, role.workdir ?? []].flat())
    .map((typed) => follow(resolveFrom(root, typed)).real);
  const isExposed = (file: string): boolean =>
    !freshPlaces.some((folder) => isWithin(folder, file)) || given.some((folder) => isWithin(folder, file));
  const hidden = [
    ...others,
    ...ofOwner
      .filter((file) => path.isAbsolute(file))
      .map((file) => follow(file).real)
      .filter(isExposed),
  ];

  const programs = roles.flatMap(runnersOf).flatMap((role) => {
    const named = isAgent(role)
      ? (optionsOf(root, role).program ?? agentClis[role.runner as AgentName].program)
      : undefined;
    return (named && findProgram(named, env.PATH)) ?? [];
  });
  const toolchains = toolchainsOf(env.PATH, [process.execPath, ...programs], {
    home,
    hidden: [...hidden, ...freshPlaces],
  });
  const hasSshAgent = roles.some((role) => role.env.includes('SSH_AUTH_SOCK'));

  const mounts: Mount[] = [
    ...hidden.map((file): Mount => ({ path: file, access: 'hidden' })),
    ...fresh.map((folder): Mount => ({ path: folder, access: 'fresh' })),
    ...CACHES.map((folder) => lasting(place, folder)),
    // The name server's file is often a link into /run.
    ...readable(
      '/etc/resolv.conf',
      path.join(home, '.tool-versions'),
      ...NAMED_FILES.map((name) => env[name]),
      ...toolchains,
      ...intrayItself(),
    ),
    ...(given.some((folder) => isWithin(folder, root)) ? readable(office.reposFile.path) : []),
    ...(hasSshAgent ? readable(env.SSH_AUTH_SOCK, path.join(home, '.ssh/known_hosts')) : []),
    ...readable(...namedBy(office, roles, 'readable')),
    ...writable(...namedBy(office, roles, 'writable')),
  ];
  const withheld = [
    ...PRIVATE_PLACES,
    ...FORGE_TOKENS,
    'DBUS_SESSION_BUS_ADDRESS',
    'CARGO_HOME',
    'GOPATH',
    ...(hasSshAgent ? [] : ['SSH_AUTH_SOCK']),
  ];
  return { ...place, mounts, env: { ...unset(withheld), HOME: home, ...QUIET_TOOLS } };
}

/** Less what leads through a link that a confined run can write, by which one role could have another shown anything. */
export function namedBy(office: Office, roles: Role[], key: 'readable' | 'writable'): string[] {
  const { root } = office;
  const isPlanted = (link: Link): boolean =>
    office
      .roles()
      .filter((role) => office.isConfined(role))
      .flatMap((role) => [...role.writable, role.workdir ?? path.join('work', role.name)])
      .some((typed) => isWithin(follow(resolveFrom(root, typed)).real, path.dirname(link.path)));
  return roles
    .flatMap((role) => role[key].map((typed) => resolveFrom(root, typed)))
    .filter((file) => !follow(file).links.some(isPlanted));
}

/** Its working tree, and its git directory if that lies elsewhere, as a linked worktree's does. It asks no git. */
function placesOfRepository(folder: string): string[] {
  for (let top = follow(folder).real; top !== '/'; top = path.dirname(top)) {
    const entry = tolerating(NOT_ALLOWED, () => stat(path.join(top, '.git')));
    if (!entry) continue;
    const linked = entry.isFile() ? /^gitdir: (.*)/.exec(readText(path.join(top, '.git')) ?? '')?.[1] : undefined;
    return [top, ...(linked ? [path.resolve(top, linked).replace(/(\/\.git)?\/worktrees\/[^/]+$/, '')] : [])];
  }
  return [folder];
}

/** Not the whole package: a clone of intray may be one of the owner's repositories. Commands need no node_modules. */
function intrayItself(): string[] {
  return ['dist', 'package.json'].map((name) => path.join(packageRoot, name));
}
