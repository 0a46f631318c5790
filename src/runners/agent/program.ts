import path from 'node:path';
import { SECOND, withTimeLimit } from '../../sys/clock.js';
import { tolerating } from '../../sys/errors.js';
import { type Supervision, supervise } from '../../sys/processes/supervise.js';
import { stat } from '../../sys/read.js';
import type { RunSpec } from '../runner.js';
import type { AgentCli } from './cli.js';

const BRIEF_CALL_MS = 20 * SECOND;

/** The executable that `program` names: a path, or a name on `searchPath`. */
export function findProgram(program: string, searchPath: string | undefined): string | undefined {
  const directories = (searchPath ?? '').split(path.delimiter).filter((directory) => path.isAbsolute(directory));
  const candidates = program.includes('/') ? [program] : directories.map((directory) => path.join(directory, program));
  return candidates.find((file) => {
    const stats = tolerating(['EACCES', 'ELOOP'], () => stat(file));
    return stats?.isFile() && (stats.mode & 0o111) !== 0;
  });
}

export function notInstalled(cli: AgentCli, program: string | undefined): string {
  const missing = program?.includes('/')
    ? `${program} is not a program`
    : `"${program ?? cli.program}" is not on the PATH`;
  return `${cli.title} was not found: ${missing}. Install it with "npm install -g ${cli.npmPackage}".`;
}

/** Undefined unless `text` holds a version, and that is older than the least that works. */
export function tooOld({ title, leastVersion, npmPackage }: AgentCli, text: string | undefined): string | undefined {
  const version = /\d+\.\d+\.\d+/.exec(text ?? '')?.[0];
  // 0.0.0 is a build from source.
  if (!version || version === '0.0.0' || version.localeCompare(leastVersion, 'en', { numeric: true }) >= 0) return;
  return `${title} ${version} is too old: intray needs ${leastVersion} or later. Update it with "npm install -g ${npmPackage}".`;
}

/** What a brief call of the CLI prints, if it succeeds. */
export async function outputOf(
  spec: Supervision & Pick<RunSpec, 'cwd' | 'env'>,
  argv: string[],
  signal: AbortSignal,
): Promise<string | undefined> {
  let output = '';
  const onStdout = (chunk: Buffer): void => {
    output += chunk;
  };
  const call = { ...spec, argv, input: '', onStdout, onStderr() {} };
  const { value: exit } = await withTimeLimit(BRIEF_CALL_MS, signal, (limited) => supervise(call, limited));
  return exit.code === 0 ? output : undefined;
}
