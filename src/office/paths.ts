import fs from 'node:fs';
import path from 'node:path';
import { NOT_ALLOWED, tolerating, UsageError } from '../sys/errors.js';
import { list, stat } from '../sys/read.js';

export function isOffice(directory: string): boolean {
  if (!stat(path.join(directory, '_shared'))?.isDirectory()) return false;
  const roles = path.join(directory, 'roles');
  return list(roles).some((role) => tolerating(NOT_ALLOWED, () => stat(path.join(roles, role, 'AGENTS.md'))));
}

/** The office's real path: the one given, else INTRAY_OFFICE, else the nearest at or above the working directory. */
export function findOffice(given: string | undefined): string {
  const named = given ?? (process.env.INTRAY_OFFICE || undefined);
  if (named !== undefined) {
    if (isOffice(named)) return fs.realpathSync.native(named);
    const source = given === undefined ? ' (from INTRAY_OFFICE)' : '';
    throw new UsageError(
      `${named}${source} is not an office: it needs _shared/ and a roles/<role>/AGENTS.md. Make one with: intray init ${named}`,
    );
  }
  for (let directory = process.cwd(); ; directory = path.dirname(directory)) {
    if (isOffice(directory)) return directory;
    if (directory === path.dirname(directory)) {
      throw new UsageError(
        'There is no office here or above. Make one with "intray init", or name one with --office DIR.',
      );
    }
  }
}

/** A path from a settings file: relative to the office, or to the home directory after `~`. */
export function resolveFrom(root: string, typed: string): string {
  if (!/^~(\/|$)/.test(typed)) return path.resolve(root, typed);
  return path.join(process.getBuiltinModule('node:os').homedir(), typed.slice(1));
}
