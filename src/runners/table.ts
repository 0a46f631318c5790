import { type Environment, OFFICE_TOKENS } from '../sys/secrets/variables.js';
import type { AgentCli } from './agent/cli.js';
import { agentRunner } from './agent/drive.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import { commandRunner } from './commands.js';
import type { Choices } from './logins/login.js';
import { opencode } from './opencode.js';
import type { Runner } from './runner.js';

export const agentClis = { claude, opencode, codex } satisfies Record<string, AgentCli>;
export type AgentName = keyof typeof agentClis;

export const runners: Record<AgentName | 'command', Runner> = {
  command: commandRunner,
  claude: agentRunner(claude),
  opencode: agentRunner(opencode),
  codex: agentRunner(codex),
};

// An agent's shell sees its whole environment, so it gets only what is listed.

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
  return everydayEnvironment(named, source, agentClis[agent].variables(source, choices));
}

/** The usual variables, the `named` ones, and those that match `more`. */
export function everydayEnvironment(named: readonly string[], source: Environment, more: RegExp[] = []): Environment {
  const isListed = (name: string): boolean =>
    named.includes(name) || [...EVERYDAY, ...more].some((pattern) => pattern.test(name));
  return Object.fromEntries(Object.entries(source).filter(([name]) => isListed(name) && !OFFICE_TOKENS.test(name)));
}
