// Where a queue file is, and the folders and locks that go with it.
import fs from 'node:fs';
import path from 'node:path';
import { hideFromGit } from '../../queue/layout.js';
import { GONE, tolerating } from '../../sys/errors.js';
import { exists } from '../../sys/read.js';
import { makeDirectory } from '../../sys/write.js';

export const DEFAULT_QUEUE = '.specs/queue.yaml';
/** In the state folder, for as long as a batch works through the file. */
export const RUN_LOCK = 'run.lock';
/** In the git directory, for as long as a batch has the checkout. */
export const CHECKOUT_LOCK = 'intray-batch.lock';

/** Everything that belongs to one queue file. */
export type QueuePaths = {
  /** With links resolved, so that every way of naming it shares one lock. */
  file: string;
  /** Where forge keeps its workspaces. The agent runs in the folder above. */
  specs: string;
  /** Locks and logs. It ignores itself in git. */
  state: string;
};

/** By default the file of this folder, or else that of the repository which this folder is in. */
export function queuePathsOf(queuePath?: string): QueuePaths {
  const home = exists(DEFAULT_QUEUE) ? '.' : (repositoryOf(process.cwd()) ?? '.');
  const named = path.resolve(queuePath ?? path.join(home, DEFAULT_QUEUE));
  const folder = realPath(path.dirname(named));
  const specs =
    path.basename(path.dirname(named)) === '.specs'
      ? path.join(realPath(path.dirname(path.dirname(named))), '.specs')
      : path.join(repositoryOf(folder) ?? repositoryOf(process.cwd()) ?? folder, '.specs');
  const file = realPath(named);
  return { file, specs, state: path.join(path.dirname(file), `.${path.basename(file)}.intray`) };
}

/** The path of something in the state folder, which is made if need be. */
export function inStateFolder({ state }: QueuePaths, name: string): string {
  makeDirectory(state);
  hideFromGit(state);
  return path.join(state, name);
}

function realPath(file: string): string {
  return tolerating(GONE, () => fs.realpathSync(file)) ?? path.join(realPath(path.dirname(file)), path.basename(file));
}

function repositoryOf(folder: string): string | undefined {
  if (exists(path.join(folder, '.git'))) return folder;
  return folder === path.dirname(folder) ? undefined : repositoryOf(path.dirname(folder));
}
