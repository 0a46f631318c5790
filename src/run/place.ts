// Where a task's work is done.

import fs from 'node:fs';
import path from 'node:path';
import { tasksWithId } from '../engine/find.js';
import { git, listWorktrees, tryGit } from '../git/git.js';
import type { Office } from '../office/office.js';
import { resolveFrom } from '../office/paths.js';
import type { Repo } from '../office/repos.js';
import { isManager, type Role } from '../office/role.js';
import { type Lease, waitForLease } from '../queue/lease.js';
import type { Runner } from '../runners/runner.js';
import { SECOND } from '../sys/clock.js';
import { tolerating } from '../sys/errors.js';
import { digest } from '../sys/random.js';
import { exists } from '../sys/read.js';
import { link } from '../sys/scratch.js';
import { makeDirectory, writeVolatile } from '../sys/write.js';
import { isPlainId, slugify } from '../task/name.js';
import type { Task } from '../task/task.js';
import type { Job } from './job.js';
import { inWorktree, type WorktreeOptions } from './worktree.js';

export function repoOf(office: Office, { header }: Task): Repo | undefined {
  return header.repo === undefined ? undefined : office.repos.get(header.repo);
}

/** For a task with no repository. */
export function workdirOf(office: Office, role: Role): string {
  return role.workdir ? resolveFrom(office.root, role.workdir) : underWork(office, role.name);
}

/** Where work that no runner did is most likely to be: the caller's own checkout, or the one that has its branch. */
export async function directoryOfManualWork(office: Office, role: Role | undefined, task: Task): Promise<string> {
  const repo = repoOf(office, task);
  if (!repo) return role?.workdir ? workdirOf(office, role) : process.cwd();
  const [prefix, here] = await Promise.all([
    git(repo.path, ['rev-parse', '--show-prefix']),
    tryGit('.', ['rev-parse', '--show-toplevel']),
  ]);
  const checkouts = await listWorktrees(repo.path);
  const checkout =
    checkouts.find(({ directory }) => directory === here) ??
    checkouts.find(({ branch }) => branch && branch === task.header.branch);
  return checkout ? path.resolve(checkout.directory, prefix) : repo.path;
}

/** Two tasks may share a plain id, but never a branch. */
export function ownBranchOf({ id, name }: Task): string {
  return `intray/${id}${isPlainId(id) ? `-${digest(name, 4)}` : ''}`;
}

/** Runs `runner` in the worktree of `branch`, which one run has at a time. */
export function inRepository(
  job: Job,
  repo: Repo,
  runner: Runner,
  onPlace: WorktreeOptions['onPlace'],
  branch: string | undefined = job.task.header.branch,
): Runner {
  const { workplace, role, task } = job;
  const ownBranch = ownBranchOf(task);
  return {
    async run(spec, signal) {
      const wanted = branch ?? ownBranch;
      const lease = await waitForTurn(job, `branch.${repo.name}.${wanted}`, `the branch ${wanted}`, signal);
      if (!lease) return { end: 'stopped' };
      try {
        const home = underWork(workplace.office, '_worktrees', slugify(repo.name));
        if (needsSiblings(repo, task)) await linkSiblings(home, repo, [...workplace.office.repos.values()]);
        const directory = branch === task.header.branch ? await earlierDirectory(job) : undefined;
        // A manager mostly reads; its set-up waits until there is something to verify.
        const setup = isManager(role) ? [] : repo.setup;
        const plan = { repo: repo.path, base: repo.base, home, ownBranch, branch, directory, setup, onPlace };
        const ifUnchanged = task.header.subtasks?.length
          ? `Any changes to the repository are on its subtasks' branches. See: intray show ${task.id}`
          : undefined;
        const takeTurn = turnAtWorktrees(job, repo);
        return await inWorktree(runner, { ...plan, ifUnchanged, takeTurn }).run(spec, signal);
      } finally {
        lease.release();
      }
    },
  };
}

/** A conversation can go on only in the directory where it began, whatever its branch is called by now. */
async function earlierDirectory({ workplace, task: { header } }: Job): Promise<string | undefined> {
  if (header.worktree || !header.continues) return header.worktree;
  const continued = (await tasksWithId(workplace, header.continues))[0]?.task.header;
  return continued?.branch === header.branch ? continued?.worktree : undefined;
}

function underWork({ root }: Office, ...parts: string[]): string {
  const directory = path.join(root, 'work', ...parts);
  if (!exists(directory)) {
    makeDirectory(directory);
    // Not a bare `*`: search tools read this file too, and would then find nothing in the folders below.
    const ignoreFile = path.join(root, 'work', '.gitignore');
    if (!exists(ignoreFile)) writeVolatile(ignoreFile, '/*\n');
  }
  return directory;
}

// Runs take turns at a branch, and at making and removing a repository's worktrees, whichever daemons they are in.

const LOG_WAIT_AFTER_MS = SECOND / 2;

function turnAtWorktrees(job: Job, repo: Repo): WorktreeOptions['takeTurn'] {
  return async (signal) => {
    // repos.yaml may give several names to one repository: one for each folder of it, say.
    const relative = await git(repo.path, ['rev-parse', '--git-common-dir']);
    const common = fs.realpathSync(path.resolve(fs.realpathSync(repo.path), relative));
    return waitForTurn(job, `worktrees.${common}`, `the worktrees of ${repo.name}`, signal);
  };
}

/** Undefined if the run is stopped first. */
function waitForTurn(job: Job, name: string, what: string, signal: AbortSignal): Promise<Lease | undefined> {
  let isLogged = false;
  return waitForLease(job.workplace.queue, name, signal, (waitedMs) => {
    if (isLogged || waitedMs < LOG_WAIT_AFTER_MS) return;
    isLogged = true;
    job.log.write(`Waiting for another run to finish with ${what}\n`);
  });
}

// A task works in a worktree under work/, where `../library` would lead nowhere, and so would the repository's commands.

/** A link leads to a person's real checkout, so it is made only where they have said that the repositories work together. */
function needsSiblings(repo: Repo, task: Task): boolean {
  return [repo.data.depends_on ?? []].flat().length > 0 || task.data.handoff !== undefined;
}

/** In `home`, which holds the worktrees of `repo`, links those of `listed` that lie beside its checkout. */
async function linkSiblings(home: string, repo: Repo, listed: Repo[]): Promise<void> {
  const up = listed.length > 1 ? await tryGit(repo.path, ['rev-parse', '--show-cdup']) : undefined;
  if (up === undefined) return;
  const top = path.resolve(repo.path, up);
  const parent = path.dirname(top);
  for (const name of new Set(listed.map((other) => path.relative(parent, other.path).split('/')[0] ?? ''))) {
    if (['', '..', path.basename(top)].includes(name)) continue;
    // Another daemon has just made it, or a run has left a folder of that name, which is not ours to delete.
    tolerating(['EEXIST', 'EINVAL'], () => link(path.join(parent, name), path.join(home, name)));
  }
}
