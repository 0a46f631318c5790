// Tokens live outside the office. A service has no shell environment, so there is a file for them too.
import path from 'node:path';
import { tolerating } from '../errors.js';
import { readBytes } from '../read.js';
import type { Environment } from './variables.js';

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
