// What a service manager is to run, whichever manager it is.
import os from 'node:os';
import path from 'node:path';
import type { Office } from '../../../office/office.js';
import { isAgent } from '../../../office/role.js';
import { variablesOf } from '../../../run/agent.js';
import { type AgentName, agentClis } from '../../../runners/table.js';
import { UsageError } from '../../../sys/errors.js';
import { intrayCommand } from '../../../sys/package.js';
import { digest } from '../../../sys/random.js';
import { readText } from '../../../sys/read.js';
import { OFFICE_TOKENS, secretsFile } from '../../../sys/secrets/variables.js';
import { ORCHESTRATOR } from '../../../task/task.js';

export type ServicePlan = {
  /** Safe in a file name and a shell command, and different for each office on a machine. */
  name: string;
  description: string;
  root: string;
  argv: string[];
  env: Record<string, string>;
  /** KEY=value lines, read at each start if the file is there. Secrets go there, never into a unit. */
  envFile: string;
  /** An exit with 0 is meant, and is not to be undone by a restart. */
  mayExit: boolean;
  /** Set for a service of the system rather than of a login. */
  user: string | undefined;
};

type ServiceOptions = { per_role: boolean; system: boolean; exit_when_idle?: string };

export function plansFor(office: Office, { per_role, system, exit_when_idle }: ServiceOptions): ServicePlan[] {
  const { root } = office;
  const stem = `intray-${label(path.basename(root))}${digest(root, 6)}`;
  const env = environment();
  if (/\p{Cc}/u.test([root, secretsFile(), ...intrayCommand, ...Object.values(env)].join()))
    throw new UsageError("A service file cannot hold a control character. Take it out of the office's path, or PATH.");
  const idle = exit_when_idle ? ['--exit-when-idle', exit_when_idle] : [];
  const planFor = (role?: string): ServicePlan => ({
    name: role ? `${stem}-${/^[a-z0-9-]+$/.test(role) ? role : label(role) + digest(role, 6)}` : stem,
    description: `intray ${role ?? 'office'} (${root})`,
    root,
    argv: [...intrayCommand, 'up', ...(role ? [role] : []), '--office', root, ...idle],
    env,
    envFile: secretsFile(),
    mayExit: idle.length > 0,
    user: system ? os.userInfo().username : undefined,
  });
  return per_role ? residentRoles(office).map(planFor) : [planFor()];
}

/** The orchestrator's daemon also serves the roles that are not resident, so it needs no runner of its own. */
function residentRoles(office: Office): string[] {
  const roles = office.roleNames().map((name) => office.role(name));
  const resident = roles.filter(
    ({ name, runner, resident }) => resident && (runner !== 'none' || name === ORCHESTRATOR),
  );
  if (resident.length === 0) throw new UsageError('No resident role has a runner. Leave out --per-role, or add one.');
  return resident.map(({ name }) => name);
}

function label(text: string): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g);
  return words ? `${words.join('-').slice(0, 40)}-` : '';
}

/** A manager's own PATH is bare, so the service gets this one, on which the agents were found. */
function environment(): Record<string, string> {
  const directories = [...(process.env.PATH ?? '').split(':'), path.dirname(process.execPath)];
  const carried = ['LANG', 'TZ', 'XDG_CONFIG_HOME'].flatMap((name) =>
    process.env[name] ? [[name, process.env[name]]] : [],
  );
  const PATH = [...new Set(directories.filter(path.isAbsolute))].join(':');
  return { PATH, ...Object.fromEntries(carried), ...networkVariablesCarried() };
}

const PROXIES = /^(https?|all|no)_proxy$/i;
const CERTIFICATES = /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL|AWS)_CA_BUNDLE|GIT_SSL_CA(INFO|PATH))$/;
/** An agent's socket ends with the login that started it, and a command may hold anything. */
const SSH = /^(SSH_AUTH_SOCK|GIT_SSH|GIT_SSH_COMMAND)$/;

/** Anyone may read a unit, so a proxy's address stays behind if it has a login in it. */
export function networkVariablesCarried(): Record<string, string> {
  const entries = Object.entries(process.env).flatMap(([name, value]): [string, string][] => {
    if (!value || /\p{Cc}/u.test(value)) return [];
    if (PROXIES.test(name)) return value.includes('@') ? [] : [[name, value]];
    const paths = CERTIFICATES.test(name) ? value.split(':').filter(Boolean) : [];
    return paths.length > 0 ? [[name, paths.map((file) => path.resolve(file)).join(':')]] : [];
  });
  return Object.fromEntries(entries.sort());
}

/** The names of variables that the office uses, which this shell has and a service would lack. */
export function variablesLeftBehind(office: Office): string[] {
  const roles = office.roles();
  const named = roles.flatMap(variablesOf);
  const logins = roles.filter(isAgent).flatMap(({ runner }) => agentClis[runner as AgentName].variables(process.env));
  const patterns = [OFFICE_TOKENS, PROXIES, CERTIFICATES, SSH, ...logins];
  const carried = networkVariablesCarried();
  const saved: string[] = readText(secretsFile())?.match(/^\w+(?==)/gm) ?? [];
  return Object.keys(process.env)
    .filter((name) => named.includes(name) || patterns.some((pattern) => pattern.test(name)))
    .filter((name) => process.env[name] && !saved.includes(name) && !(name in carried))
    .sort();
}
