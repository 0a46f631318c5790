import path from 'node:path';
import type { Bench } from '../case.js';
import { benchRoot } from './paths.js';
import { run } from './processes.js';

type Floor = 'spawnRate' | 'spawnDelay';

/** The samples of one function of programs/floors.mjs, from a Node that has loaded nothing else. */
export async function floor(bench: Bench, name: Floor, times: number): Promise<number[]> {
  const program = path.join(benchRoot, 'programs/floors.mjs');
  return JSON.parse(await run([process.execPath, program, name, String(times)], { cwd: bench.scratch() }));
}

export function bareNode(): Promise<string> {
  return run([process.execPath, '-e', '0']);
}
