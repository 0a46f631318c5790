// The command line: the core's commands, and then the features'.
import { runProgram } from '../cli/program.js';
import * as core from '../ops/table.js';
import { features } from './manifests.js';

const commands = {
  'Setting up': { ...core.settingUp, mcp: () => import('./mcp-command.js') },
  Running: { up: () => import('./up-command.js'), ...core.running },
  Asking: core.asking,
  Looking: core.looking,
  Steering: core.steering,
  Merging: core.landing,
  'Inside a run': core.insideARun,
  'Without a daemon': core.withoutADaemon,
};

/** Gives the exit code. */
export function run(argv: string[]): Promise<number> {
  return runProgram(argv, commands, features);
}

/** Has the bundler make the library a chunk that shares the commands' code, and leave this chunk in one piece. */
export const library = (): Promise<unknown> => import('./library.js');
