import { runProgram } from '../cli/program.js';
import { commands } from './commands.js';
import { features } from './manifests.js';

/** Gives the exit code. */
export function run(argv: string[]): Promise<number> {
  return runProgram(argv, commands, features);
}

/** Has the bundler make the library a chunk that shares the commands' code, and leave this chunk in one piece. */
export const library = (): Promise<unknown> => import('./library.js');
