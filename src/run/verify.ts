import { tasksWithId } from '../engine/find.js';
import type { Workplace } from '../engine/workplace.js';
import type { Office } from '../office/office.js';
import { isManager, type Role } from '../office/role.js';
import { heldTasks, runRequestOf } from '../queue/run-requests.js';
import { type CommandFailure, runCommands } from '../runners/commands.js';
import type { Runner, RunSpec } from '../runners/runner.js';
import { verified } from '../runners/verify.js';
import { Refusal } from '../sys/errors.js';
import { openSubtasksOf, type Task } from '../task/task.js';
import { inheritedEnvironment, runEnvironment } from './environment.js';
import { type Job, keepRunEvent, type Layer } from './job.js';
import { directoryOfManualWork, inRepository, repoOf } from './place.js';

/** The repository's, the role's and the task's. */
export function verifyCommandsOf(office: Office, role: Role | undefined, task: Task): string[] {
  const ofRepo = repoOf(office, task)?.verify ?? [];
  return [...new Set([...ofRepo, ...(role?.verify ?? []), ...(task.header.verify ?? [])])];
}

export function withVerify(job: Job, runner: Runner): Runner {
  const { workplace, role, task } = job;
  const commands = verifyCommandsOf(workplace.office, role, task);
  return verified(runner, {
    commands,
    fixes: role.attempts - 1,
    isDue: () => claimsToBeDone(job),
    check: isManager(role) ? (spec, signal) => checkManager(job, commands, spec, signal) : undefined,
  });
}

/** For a library handler, which is no runner, and works wherever it likes. */
export const neverUnverified: Layer = (next) => async (job, signal) => {
  const { workplace, role, task, supervision } = job;
  const ending = await next(job, signal);
  if (ending.end !== 'succeeded' || ending.verified) return ending;
  const commands = verifyCommandsOf(workplace.office, role, task);
  if (commands.length === 0 || !claimsToBeDone(job)) return ending;
  const spec: RunSpec = {
    ...supervision,
    prompt: '',
    cwd: await directoryOfManualWork(workplace.office, role, task),
    env: { ...inheritedEnvironment(), ...runEnvironment(job) },
    emit: (event) => keepRunEvent(job, event),
  };
  return verified({ run: async () => ending }, { commands, fixes: 0 }).run(spec, signal);
};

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

/** A manager's work is on the branch of the last subtask that made any. */
async function checkManager(
  job: Job,
  verify: string[],
  spec: RunSpec,
  signal: AbortSignal,
): Promise<CommandFailure | undefined> {
  const { workplace, task, learned } = job;
  const repo = repoOf(workplace.office, task);
  const commands = [...(repo?.setup ?? []), ...verify];
  const branch = repo && (await latestBranchUnder(workplace, task, repo.name));
  if (!repo || !branch || branch === learned.branch) return runCommands(commands, spec, signal);
  let failure: CommandFailure | undefined;
  const checker: Runner = {
    async run(there) {
      failure = await runCommands(commands, there, signal);
      return { end: 'succeeded', report: '' };
    },
  };
  const end = await inRepository(job, repo, checker, undefined, branch).run(spec, signal);
  if (end.end === 'failed') throw new Refusal(end.cause);
  return failure;
}

async function latestBranchUnder(workplace: Workplace, task: Task, repo: string): Promise<string | undefined> {
  for (const id of (task.header.subtasks ?? []).toReversed()) {
    const subtask = (await tasksWithId(workplace, id))[0]?.task;
    if (subtask?.outcome !== 'succeeded' || subtask.header.parent !== task.id) continue;
    const own = subtask.header.repo === repo ? subtask.header.branch : undefined;
    const branch = (await latestBranchUnder(workplace, subtask, repo)) ?? own;
    if (branch) return branch;
  }
  return undefined;
}
