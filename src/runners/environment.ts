// An agent's shell sees its whole environment, so it gets only what is listed.

import { OFFICE_TOKENS } from '../sys/office-tokens.js';
import type { Environment } from './agent/cli.js';
import type { Choices } from './logins/login.js';
import { type AgentName, agentClis } from './table.js';

const EVERYDAY: RegExp[] = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LANGUAGE|LC_\w+|XDG_\w+)$/,
  // Keyrings and ssh keys are reached through these.
  /^(DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK|GH_CONFIG_DIR|GH_HOST)$/,
  /^(https?|all|no)_proxy$/i,
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE)$/,
  /^GIT_((AUTHOR|COMMITTER)_(NAME|EMAIL)|SSH|SSH_COMMAND|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/,
  /^((JAVA|CARGO|RUSTUP|VOLTA|PNPM|ANDROID)_HOME|GO(PATH|ROOT)|(PYENV|RBENV)_ROOT|NVM_DIR|(ASDF|MISE)_DATA_DIR)$/,
];

/** The usual variables, those that the CLI logs in with, and the `named` ones. The runner decides which login counts. */
export function agentEnvironment(
  agent: AgentName,
  named: readonly string[] = [],
  source: Environment = process.env,
  choices: Choices = {},
): Environment {
  const patterns = [...EVERYDAY, ...agentClis[agent].variables(source, choices)];
  const isListed = (name: string): boolean => named.includes(name) || patterns.some((pattern) => pattern.test(name));
  return Object.fromEntries(Object.entries(source).filter(([name]) => isListed(name) && !OFFICE_TOKENS.test(name)));
}
