// Which environment variables hold secrets.
import fs from 'node:fs';
import path from 'node:path';
import { tolerating } from '../errors.js';
import { readBytes } from '../read.js';

export type Environment = Record<string, string | undefined>;

/** A shorter value, such as "true" or "postgres", would be found in ordinary text. */
const SHORTEST_SECRET = 12;

const SECRET_NAME =
  /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?(_|\d*$)|(^|_)(PASS|PW|AUTH|PAT|DSN|WEBHOOK|COOKIE)(_|$)|._PWD$|_HEADERS$/i;
/** These say something about a secret, or where it is. */
const ABOUT_A_SECRET =
  /_(FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|EMAIL|DOMAIN|HOST|METHOD|TYPE|ENV)$|PUBLIC|^GIT_CONFIG_KEY_/i;
const PASSWORD_IN_URL = /:\/\/[^\s/:@]*:([^\s/]+)@/;
const PARAMETER = /[?&;](\w+)=([^\s&;#]+)/g;

/** Each secret in every form in which it is likely to be printed, with its variable. `named` hold one whatever they are called. */
export function secretValues(env: Environment, named: readonly (string | undefined)[]): Map<string, string> {
  const values = new Map<string, string>();
  for (const [name, value = ''] of Object.entries(env)) {
    if (value.length < SHORTEST_SECRET) continue;
    const isSecret = named.includes(name) || (isSecretName(name) && !isPath(value));
    const secrets = [...(isSecret ? value.split('\n') : []), ...secretsInside(value)];
    for (const secret of secrets.map((line) => line.trim()).filter(({ length }) => length >= SHORTEST_SECRET)) {
      for (const form of formsOf(secret)) values.set(form, name);
    }
  }
  return values;
}

/** An address or a connection string holds its secret among other things, whatever its variable is called. */
function secretsInside(value: string): string[] {
  const named = [...value.matchAll(PARAMETER)].filter(([, name = '']) => isSecretName(name));
  return [PASSWORD_IN_URL.exec(value)?.[1] ?? '', ...named.map(([, , secret = '']) => secret)].filter(
    (secret) => !isPath(secret),
  );
}

function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name);
}

function isPath(value: string): boolean {
  return value.startsWith('/') && fs.existsSync(value);
}

/** As it is, in JSON, in an address, and as bash quotes it under `set -x`. */
function formsOf(secret: string): string[] {
  return [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret), secret.replaceAll("'", "'\\''")];
}

/** The variables that hold Slack's and the board's tokens. They reach no run, even if a role names them. */
export const OFFICE_TOKENS: RegExp = /^(SLACK_(BOT|APP)_TOKEN|INTRAY_\w*TOKEN)$/;

/** With one of these, a run could push and merge. No confined run gets them, even if its role names them. */
export const FORGE_TOKENS: string[] = [
  'GH',
  'GITHUB',
  'GH_ENTERPRISE',
  'GITHUB_ENTERPRISE',
  'GITEA',
  'FORGEJO',
  'GITLAB',
].map((forge) => `${forge}_TOKEN`);

// Tokens live outside the office. A service has no shell environment, so there is a file for them too.

export function secretsFile(): string {
  return path.join(process.getBuiltinModule('node:os').homedir(), '.config', 'intray', 'env');
}

function readFile(): Environment {
  const text = new TextDecoder().decode(readBytes(secretsFile()));
  const { parseEnv } = process.getBuiltinModule('node:util');
  // Given the whole text, Node takes a line with no "=", even one of spaces, for the start of the next line's name.
  return Object.assign({}, ...text.split(/[\r\n]/).map((line) => parseEnv(line)));
}

/** For masking: a file that this process may not read cannot be printed by its runs either. */
export function savedSecrets(): Environment {
  return tolerating(['EACCES', 'EISDIR', 'ERR_SYSTEM_ERROR'], readFile) ?? {};
}

/** The environment wins over the file. The file's values never enter `process.env`, where a run would inherit them. */
export function readSecrets<Name extends string>(...names: Name[]): Partial<Record<Name, string>> {
  const saved = readFile();
  const values = names.map((name) => [name, process.env[name]?.trim() || saved[name]?.trim() || undefined]);
  return Object.fromEntries(values);
}
