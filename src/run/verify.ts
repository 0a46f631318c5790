import type { Office } from '../office/office.js';
import type { Role } from '../office/role.js';
import { heldTasks, runRequestOf } from '../queue/run-requests.js';
import type { Runner } from '../runners/runner.js';
import type { Verification } from '../runners/verify.js';
import { verified } from '../runners/verify.js';
import { openSubtasksOf, type Task } from '../task/task.js';
import type { Job } from './job.js';
import { repoOf } from './place.js';

/** The repository's, the role's and the task's. */
export function verifyCommandsOf(office: Office, role: Role | undefined, task: Task): string[] {
  const ofRepo = repoOf(office, task)?.verify ?? [];
  return [...new Set([...ofRepo, ...(role?.verify ?? []), ...(task.header.verify ?? [])])];
}

/** A run that claims to have finished succeeds only once `check` finds no fault. */
export function withVerify(job: Job, runner: Runner, check: Verification['check']): Runner {
  return verified(runner, { check, fixes: job.role.attempts - 1, isDue: () => claimsToBeDone(job) });
}

export function claimsToBeDone(job: Job): boolean {
  return !hasMadeRequests(job) && openSubtasksOf(job.task).length === 0;
}

/** Whether the run has asked, delegated or called `fail`. */
export function hasMadeRequests(job: Job): boolean {
  return hasSaidWhyUnfinished(job) || heldTasks(job.workplace.queue, job.take).length > 0;
}

/** Whether the run has called `fail` or `ask`, or met a limit. */
export function hasSaidWhyUnfinished({ workplace, take }: Job): boolean {
  return (['verdict', 'question', 'limitReached'] as const).some((kind) => runRequestOf(workplace.layout, take, kind));
}
