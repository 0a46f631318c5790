import path from 'node:path';
import { tolerating } from '../errors.js';
import { stat } from '../read.js';

/** The executable that `program` names: a path, or a name on `searchPath`. */
export function findProgram(program: string, searchPath: string | undefined): string | undefined {
  const directories = (searchPath ?? '').split(path.delimiter).filter((directory) => path.isAbsolute(directory));
  const candidates = program.includes('/') ? [program] : directories.map((directory) => path.join(directory, program));
  return candidates.find((file) => {
    const stats = tolerating(['EACCES', 'ELOOP'], () => stat(file));
    return stats?.isFile() && (stats.mode & 0o111) !== 0;
  });
}
