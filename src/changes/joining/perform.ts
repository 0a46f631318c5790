// Hands a task to its role's runner, and has its work checked and joined wherever that lies.

import { tasksWithId } from '../../engine/find.js';
import { isAgent } from '../../office/role.js';
import { agentEnvironmentOf, runnerOf, specOf } from '../../run/agent.js';
import type { CheckoutUser } from '../../run/checkouts/taken.js';
import type { Ending, Job, Layer, Perform, PromptNotes } from '../../run/job.js';
import { repoOf, workdirOf } from '../../run/place.js';
import { claimsToBeDone, verifyCommandsOf } from '../../run/verify.js';
import type { CheckResult, Verification } from '../../runners/verify.js';
import { passing, verified } from '../../runners/verify.js';
import { paragraphs } from '../../sys/text.js';
import { recordRequestsBefore } from '../earlier/requests.js';
import { leaveWorktreesOf } from '../earlier/worktrees.js';
import type { BranchPlan } from '../plan.js';
import { deliverElsewhere, joinHandwork, reposUnder } from './elsewhere.js';
import { checkHandwork } from './handwork.js';
import { runInCheckout } from './in-checkout.js';

export const roleRunner =
  (notes: PromptNotes): Perform<Ending> =>
  async (job, signal) => {
    const { workplace, role, task } = job;
    const { office } = workplace;
    const repo = repoOf(office, task);
    const cwd = repo?.path ?? workdirOf(office, role);
    const user = (): CheckoutUser => userOf(job, cwd, signal);
    const hasRepos = !!office.reposFile.read().value?.size;

    if (repo) await leaveWorktreesOf(workplace, repo, task, signal);
    if (hasRepos) await recordRequestsBefore(workplace, task);

    // Whoever is to read or review the work must stand on all of it.
    const { parent, root, after, subtasks } = task.header;
    const [above] = hasRepos && parent && root && after ? await tasksWithId(workplace, parent) : [];
    for (const manager of [above?.task, hasRepos && subtasks && task]) if (manager) await joinHandwork(user(), manager);

    const others = async (held?: BranchPlan): Promise<CheckResult> => {
      const repos = hasRepos && subtasks ? await reposUnder(workplace, task) : [];
      return (
        (await deliverElsewhere(
          user(),
          task,
          repos.filter(({ name }) => name !== repo?.name),
          false,
          held,
        )) ?? {}
      );
    };
    if (repo) return { ...(await runInCheckout({ job, repo, notes, user: user(), others })), verified: true };

    const check: Verification['check'] = async (...given) => {
      const own = await passing(verifyCommandsOf(office, role, task))(...given);
      if (own.fault || !subtasks) return own;
      const elsewhere = await others();
      return elsewhere.fault ? elsewhere : { note: paragraphs(own.note, elsewhere.note) };
    };
    return { ...(await runnerOf(job, notes, { news: [] }, check).run(specOf(job, cwd), signal)), verified: true };
  };

function userOf(job: Job, cwd: string, signal: AbortSignal): CheckoutUser {
  const { env, emit } = specOf(job, cwd);
  const verifyEnv = isAgent(job.role) ? agentEnvironmentOf(job, cwd) : env;
  return {
    ...job.supervision,
    workplace: job.workplace,
    signal,
    env,
    verifyEnv,
    emit,
  };
}

/** For a library handler, which is no runner, and works wherever it likes. */
export const neverUnverified: Layer = (next) => async (job, signal) => {
  const ending = await next(job, signal);
  if (ending.end !== 'succeeded' || ending.verified || !claimsToBeDone(job)) return ending;
  const check = (): Promise<CheckResult> => checkHandwork(userOf(job, '.', signal), job.task);
  return verified({ run: async () => ending }, { check, fixes: 0 }).run(specOf(job, '.'), signal);
};
