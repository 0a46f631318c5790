import { runProgram } from '../cli/program.js';
import { commands } from './commands.js';
import { features } from './features/table.js';

/** Gives the exit code. */
export function run(argv: string[]): Promise<number> {
  return runProgram(argv, [commands, ...features.map((feature) => feature.commands)]);
}

export { saveCompiled } from './compiled.js';
