// Runs take turns at a branch, and at making and removing a repository's worktrees, whichever daemons they are in.
import fs from 'node:fs';
import path from 'node:path';
import { git } from '../git/git.js';
import type { Repo } from '../office/repos.js';
import { acquireLease, type Lease } from '../queue/lease.js';
import { SECOND, sleep } from '../sys/clock.js';
import type { Job } from './job.js';
import type { WorktreeOptions } from './worktree.js';

const POLL_MS = 50;
const WORTH_A_WORD_MS = SECOND / 2;

/** Undefined if the run is stopped first. */
export function turnAtBranch(job: Job, repo: Repo, branch: string, signal: AbortSignal): Promise<Lease | undefined> {
  return waitFor(job, `branch.${repo.name}.${branch}`, `the branch ${branch}`, signal);
}

export function turnAtWorktrees(job: Job, repo: Repo): WorktreeOptions['takeTurn'] {
  return async (signal) => {
    // repos.yaml may give several names to one repository: one for each folder of it, say.
    const relative = await git(repo.path, ['rev-parse', '--git-common-dir']);
    const common = fs.realpathSync(path.resolve(fs.realpathSync(repo.path), relative));
    return waitFor(job, `worktrees.${common}`, `the worktrees of ${repo.name}`, signal);
  };
}

async function waitFor(job: Job, name: string, what: string, signal: AbortSignal): Promise<Lease | undefined> {
  for (let waited = 0; !signal.aborted; waited += POLL_MS) {
    const lease = await acquireLease(job.workplace.queue, name);
    if (lease) return lease;
    if (waited === WORTH_A_WORD_MS) job.log.write(`Waiting for another run to finish with ${what}\n`);
    await sleep(POLL_MS, signal);
  }
  return undefined;
}
