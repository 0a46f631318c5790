// Scratch git repositories.
import fs from 'node:fs';
import path from 'node:path';
import type { Bench } from '../case.js';
import { run } from './processes.js';

export const COMMIT = 'git -c user.name=Bench -c user.email=bench@example.com commit -q --allow-empty -m work';
/** A role's command, whose commits conflict with no other task's. */
export const ADD_A_FILE = `echo work > "$INTRAY_TASK.txt" && git add "$INTRAY_TASK.txt" && ${COMMIT}`;

export type Repository = { path: string; sh(script: string): Promise<string> };

export async function makeRepository(
  bench: Bench,
  files: [name: string, content: string | Buffer][],
): Promise<Repository> {
  const folder = bench.scratch();
  for (const [name, content] of files) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
  const sh = (script: string): Promise<string> => run(['/bin/sh', '-ec', script], { cwd: folder });
  // With this threshold the objects go straight into a pack, as in a clone.
  await sh(`git init -qb main; git config gc.auto 0; git -c core.bigFileThreshold=1 add .; ${COMMIT}`);
  return { path: folder, sh };
}

/** A hundred to a folder, from 0/0.txt. */
export function numberedFiles(files: number): [string, string][] {
  return Array.from({ length: files }, (_, file) => [`${Math.floor(file / 100)}/${file}.txt`, `${file}\n`]);
}
