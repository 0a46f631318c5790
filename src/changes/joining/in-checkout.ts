// A run in a repository: from taking its checkout to giving it back.

import { tasksWithId } from '../../engine/find.js';
import { unlessUnfit } from '../../git/admit.js';
import type { Base } from '../../git/base.js';
import { baseOf } from '../../git/base.js';
import type { Role } from '../../office/role.js';
import { isAgent, isManager, mayUse } from '../../office/role.js';
import { runRequestOf } from '../../queue/run-requests.js';
import { runnerOf, specOf } from '../../run/agent.js';
import { confinedLike, mountsOf } from '../../run/checkouts/confinement.js';
import { sortLooseFiles } from '../../run/checkouts/loose-files.js';
import { fetchShared, openMirror } from '../../run/checkouts/mirrors.js';
import { resultsIn } from '../../run/checkouts/results.js';
import type { SetAside } from '../../run/checkouts/set-aside.js';
import { describeSetAside, mayBeWork, setLeftoversAside } from '../../run/checkouts/set-aside.js';
import { describeSetUpFailure, setUp } from '../../run/checkouts/set-up.js';
import { giveBack, takeCheckout } from '../../run/checkouts/take.js';
import type { TakenCheckout } from '../../run/checkouts/taken.js';
import type { Job } from '../../run/job.js';
import { claimsToBeDone } from '../../run/verify.js';
import { describeFailure } from '../../runners/commands.js';
import type { RunEnd } from '../../runners/runner.js';
import { withNote } from '../../runners/runner.js';
import type { AgentName } from '../../runners/table.js';
import { agentClis } from '../../runners/table.js';
import { SECOND } from '../../sys/clock.js';
import { messageOf } from '../../sys/errors.js';
import { withMounts } from '../../sys/sandbox/sandbox.js';
import { paragraphs } from '../../sys/text.js';
import { formatRef } from '../../task/ref.js';
import { startsOnOrigin } from '../branches.js';
import type { BranchPlan } from '../plan.js';
import { enterChange, planOf } from '../plan.js';
import type { Change } from '../record.js';
import { openChange, union } from '../record.js';
import { hasPassed } from '../standing.js';
import { begin } from './begin.js';
import { collectWork } from './commit.js';
import type { InCheckout } from './finish-work.js';
import { checkOf } from './finish-work.js';
import { withBranch } from './join.js';
import { branchNote, leftOutNotes, unpushedNote } from './summary.js';

export async function runInCheckout(run: InCheckout): Promise<RunEnd> {
  const { job, repo, user } = run;
  const { workplace, role, task } = job;
  const log = (text: string): void => user.emit({ type: 'note', text });
  const mirror = await openMirror(workplace, repo, user.signal);
  const plan = await planOf(workplace, mirror, repo, task, false);

  const askedAt = performance.now();
  return withBranch(plan, plan.branch, user, async () => {
    // Another run may have just moved the branch. The owner's branches are looked at again only after a real wait.
    await (performance.now() - askedAt < SECOND / 10 ? mirror.refresh() : mirror.update(user.signal));
    const known = openChange(workplace.layout, plan.key);
    if (!known || startsOnOrigin(plan)) {
      const wanted = union(
        [],
        known?.base ?? repo.base?.replace(/^origin\//, ''),
        plan.isNamed && (plan.forkOf[0] ?? plan.key.branch),
      );
      await fetchShared(workplace, mirror, wanted, user.signal, () =>
        log('Waiting for another run to finish fetching'),
      ).catch((error: unknown) => log(`! Going on with what was fetched before. ${messageOf(error)}`));
    }
    let base = await baseOf(mirror, known?.base ?? repo.base);
    const change = await enterChange(plan, base, undefined);
    // What it follows may have landed between those two steps, and is then in neither.
    const { after, continues } = plan.request.header;
    const isFollowing = !change.tip && change.after.length === 0 && (after || continues);
    if (isFollowing) base = await mirror.update(user.signal).then(() => baseOf(mirror, change.base));
    const isPinned = isAgent(role) && !agentClis[role.runner as AgentName].resumesElsewhere;
    const wish = {
      branch: plan.branch,
      task,
      isPinned: isPinned && !!task.header.conversation,
      earlier: await earlierCheckout(job),
    };
    const taken = await takeCheckout(await confinedLike(user, change.authors), repo, mirror, wish);
    try {
      taken.slot.save({ conversationOf: isPinned ? formatRef(task) : undefined });
      return await work(run, taken, plan, change, base);
    } finally {
      giveBack(taken);
    }
  });
}

async function earlierCheckout({ workplace, task: { header } }: Job): Promise<string | undefined> {
  if (header.checkout || !header.continues) return header.checkout;
  return (await tasksWithId(workplace, header.continues))[0]?.task.header.checkout;
}

async function work(
  run: InCheckout,
  taken: TakenCheckout,
  plan: BranchPlan,
  change: Change,
  base: Base,
): Promise<RunEnd> {
  const { job, repo, notes } = run;
  const { role, task, learned } = job;
  const { slot, checkout, signal } = taken;
  const { mirror, branch } = plan;

  const { isMidWork, news } = await begin(taken, plan, change, base, role);
  taken.log(`Working in ${taken.cwd}, on the branch ${branch}`);
  Object.assign(learned, { checkout: checkout.top, branch });
  const asides: (SetAside | undefined)[] = [];

  const perform = async (): Promise<RunEnd> => {
    // A manager mostly reads; its set-up waits until there is something to verify.
    const unready = isManager(role) ? undefined : await setUp(taken, isMidWork);
    if (signal.aborted) return { end: 'stopped' };
    const { head } = slot.state;
    // Code that has never passed may be what breaks it, and then this run is there to mend that.
    const mayBeTheCode = checkout.isMerging || isMidWork || (head !== base.commit && !hasPassed(change, repo, head));
    if (unready && !mayBeTheCode)
      return { end: 'failed', cause: describeSetUpFailure(unready), report: describeFailure(unready) };
    if (unready) news.push(paragraphs(describeSetUpFailure(unready), describeFailure(unready)));
    if (isManager(role)) news.push(...leftOutNotes(change));
    for (const text of news) taken.log(`! ${text}`);
    const check = checkOf(run, taken, plan, base, asides);
    const { sandbox: own } = job.supervision;
    const spec = { ...specOf(job, taken.cwd), sandbox: own && withMounts(own, mountsOf(taken, own.home)) };
    return runnerOf(job, notes, { branch, base: base.name, news }, check).run(spec, signal);
  };
  const working = perform();
  const [settled] = await Promise.allSettled([working]);

  const isOver = settled.status === 'fulfilled' && settled.value.end === 'succeeded' && claimsToBeDone(job);
  const isKept = await keepOrTidy(taken, plan, role, isOver, asides).catch((error: unknown) => {
    // The work stays where it is, for the next run on the branch.
    taken.log(`! ${messageOf(error)}`);
    return true;
  });
  const aside = asides.findLast((one) => one?.named.length) ?? asides.findLast(Boolean);
  const hasBranch = isKept || mirror.tipOf(branch) !== undefined;
  Object.assign(learned, {
    // It may have come from the role, and a task that continues this one must have it too.
    repo: repo.name,
    branch: hasBranch ? branch : task.header.branch,
    commit: isOver ? slot.state.head : undefined,
    set_aside: aside?.directory,
  });

  const isRequest = plan.above.length === 0;
  const end = await working;
  // A run that asks or delegates has nothing to say of the repository yet.
  if (end.end === 'succeeded' && !isOver && !runRequestOf(plan.workplace.layout, job.take, 'verdict')) return end;
  const isOnlyLooking = !isRequest && !mayUse(role, 'edit') && !isManager(role);
  return withNote(
    end,
    paragraphs(
      !isOnlyLooking && ((await branchNote(plan)) ?? (!isKept && 'The repository was not changed.')),
      plan.isNamed &&
        plan.forkOf[0] &&
        hasBranch &&
        `It started from \`${plan.forkOf[0]}\`, which you have checked out.`,
      isRequest && hasBranch && (await unpushedNote(mirror, base)),
      ...(isRequest ? leftOutNotes(openChange(plan.workplace.layout, plan.key)) : []),
      isKept && `Unfinished work is kept in \`${checkout.top}\`.`,
      ...asides.map(describeSetAside),
    ),
  );
}

/** True if the checkout is kept for the branch, since it holds unfinished work. */
async function keepOrTidy(
  taken: TakenCheckout,
  plan: BranchPlan,
  role: Role,
  isOver: boolean,
  asides: (SetAside | undefined)[],
): Promise<boolean> {
  const { slot, checkout } = taken;
  const mayEdit = mayUse(role, 'edit');
  if (!isOver) {
    const head = await collectWork(taken, plan, mayEdit).catch(unlessUnfit);
    const holdsWork = async (): Promise<boolean> =>
      !head ||
      checkout.isMerging ||
      slot.state.conflicts !== undefined ||
      mayBeWork(
        taken,
        (await sortLooseFiles(taken)).own.map((file) => file.path),
      ).length > 0 ||
      (await checkout.commitsLeft()) === 'listed';
    if (mayEdit && (await holdsWork())) return true;
  }
  const results = isOver && plan.task.data.handoff !== undefined ? await resultsIn(taken) : [];
  asides.push(await setLeftoversAside(taken, results));
  return false;
}
