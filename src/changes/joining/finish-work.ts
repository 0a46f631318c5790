import type { Base } from '../../git/base.js';
import type { Repo } from '../../office/repos.js';
import { isAgent, isManager, mayUse } from '../../office/role.js';
import type { SetAside } from '../../run/checkouts/set-aside.js';
import { needsSiblings, startAfresh } from '../../run/checkouts/take.js';
import type { CheckoutUser, TakenCheckout } from '../../run/checkouts/taken.js';
import type { Job, PromptNotes } from '../../run/job.js';
import { verifyCommandsOf } from '../../run/verify.js';
import type { CheckResult, Verification } from '../../runners/verify.js';
import { paragraphs } from '../../sys/text.js';
import type { BranchPlan } from '../plan.js';
import { beginMerge, mayResolve, toResolve } from './begin.js';
import { commitWork } from './commit.js';
import { describeConflict, handDown } from './elsewhere.js';
import { deliver } from './join.js';

/** `others` checks what the task's subtasks did in other repositories. */
export type InCheckout = {
  job: Job;
  repo: Repo;
  notes: PromptNotes;
  user: CheckoutUser;
  others(held: BranchPlan): Promise<CheckResult>;
};

/** Commits, joins and verifies. */
export function checkOf(
  run: InCheckout,
  taken: TakenCheckout,
  plan: BranchPlan,
  base: Base,
  asides: (SetAside | undefined)[],
): Verification['check'] {
  const { workplace, role, task } = run.job;
  const { slot } = taken;
  const said: string[] = [];
  let wasReminded = false;

  const restart = async (): Promise<SetAside | undefined> => {
    const { branch, tip, start = base.commit } = slot.state;
    const commit = (mayUse(role, 'edit') && tip) || start;
    const afresh = {
      task: task.id,
      branch: plan.branch,
      commit,
      base,
      mayPush: !isAgent(role),
      needsSiblings: needsSiblings(plan.repo, task),
    };
    const aside = await startAfresh(taken, afresh);
    slot.save({ branch, tip, start });
    return aside;
  };

  return async (_spec, _signal, canResume) => {
    const committed = await commitWork(taken, plan, {
      role,
      restart,
      mayRemind: canResume && !wasReminded && mayUse(role, 'shell'),
    });
    wasReminded ||= committed.fault?.isFree ?? false;
    if (committed.fault) return committed;
    asides.push(committed.aside);
    said.push(...committed.notes);

    const commands = verifyCommandsOf(workplace.office, role, task);
    const mayJoin = mayUse(role, 'edit') || isManager(role);
    const { conflict, fault, notes, commit } = await deliver(taken, plan, { commands, own: committed.own, mayJoin });
    if (!mayUse(role, 'edit')) slot.save({ start: commit });
    if (conflict && mayResolve(role)) {
      await beginMerge(taken, conflict);
      return { fault: { cause: describeConflict(plan, conflict), evidence: '', remedy: toResolve([], role) } };
    }
    if (conflict) return { fault: await handDown(plan, conflict) };
    if (fault) return { fault: { ...fault, isFinal: !mayJoin } };
    const elsewhere = await run.others(plan);
    return elsewhere.fault ? elsewhere : { note: paragraphs(...said, ...notes, elsewhere.note) };
  };
}
