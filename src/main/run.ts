import { runProgram } from '../cli/program.js';
import { commands } from '../ops/core.js';
import { features } from './features.js';

/** Gives the exit code. */
export function run(argv: string[]): Promise<number> {
  return runProgram(argv, [commands, ...features.map((feature) => feature.commands)]);
}

export { saveCompiled } from './compiled.js';
