import { runProgram } from '../cli/program.js';
import { commands } from './commands.js';
import { features } from './manifests.js';

/** Gives the exit code. */
export function run(argv: string[]): Promise<number> {
  return runProgram(argv, commands, features);
}

export { saveCompiled } from './compiled.js';
