// A request that version 0.1.0 finished has branches, but no change. It gets one only when somebody asks about it or
// builds on it, and nothing is verified before it is merged: an office may have hundreds that nobody wants.

import { requestAbove, tasksWithId } from '../../engine/find.js';
import type { Workplace } from '../../engine/workplace.js';
import { baseOf } from '../../git/base.js';
import { commitThatHolds } from '../../git/diff.js';
import { isOfficeBranch, type Mirror } from '../../git/mirror.js';
import { followOwner } from '../../git/publish.js';
import { LIST_REFS, refsIn } from '../../git/repository.js';
import type { Repo } from '../../office/repos.js';
import { openMirror } from '../../run/checkouts/mirrors.js';
import { stat } from '../../sys/read.js';
import { isId } from '../../task/name.js';
import { formatRef } from '../../task/ref.js';
import type { Task } from '../../task/task.js';
import { withTip } from '../branches.js';
import { reposUnder } from '../joining/elsewhere.js';
import { unlessRefusal } from '../joining/handwork.js';
import type { BranchPlan } from '../plan.js';
import { newChange, planOf } from '../plan.js';
import type { Change } from '../record.js';
import { closedChanges, latestChange, openChanges, saveChange, union, withChange } from '../record.js';
import { treeUnder } from '../standing.js';
import { isFromWorktrees, ranOnNamedBranch } from './tasks.js';

/** For each unmerged `intray/` branch of the owner's that no change accounts for. */
export async function recordEarlierRequests(workplace: Workplace): Promise<void> {
  const { layout, office } = workplace;
  const changes = [...openChanges(layout), ...closedChanges(layout)];
  const recordIn = async (repo: Repo): Promise<void> => {
    const mirror = await openMirror(workplace, repo);
    const known = new Set(changes.flatMap((one) => (one.mirror === mirror.name ? [one.branch, ...one.branches] : [])));
    const unmerged = `--no-merged=${(await baseOf(mirror, repo.base)).commit}`;
    for (const ref of refsIn(await mirror.git([...LIST_REFS, unmerged, 'refs/owner/heads/intray/'])).keys()) {
      const branch = ref.replace('refs/owner/heads/', '');
      if (known.has(branch)) continue;
      const id = branch.replace('intray/', '');
      for (const { task } of await tasksWithId(workplace, isId(id) ? id : id.replace(/-[\da-f]{4}$/, '')))
        await recordEarlierRequest(workplace, task, mirror);
    }
  };
  for (const repo of office.reposFile.read().value?.values() ?? [])
    if (stat(repo.path)) await recordIn(repo).catch(unlessRefusal);
}

/** Before a run, for the requests that it carries on or follows. */
export async function recordRequestsBefore(workplace: Workplace, { header }: Task): Promise<void> {
  for (const id of union(header.root ? [] : header.after, header.continues))
    for (const { task } of await tasksWithId(workplace, id))
      await recordEarlierRequest(workplace, task).catch(unlessRefusal);
}

/** For the request that `member` is part of, if version 0.1.0 finished it. Safe to repeat. */
export async function recordEarlierRequest(workplace: Workplace, member: Task, opened?: Mirror): Promise<void> {
  const request = await requestAbove(workplace, member);
  const tree = request.outcome ? await treeUnder(workplace, request) : [];
  if (!isFromWorktrees(tree)) return;
  for (const repo of (await reposUnder(workplace, request)).filter((one) => stat(one.path))) {
    const isOpened = opened?.owner.path === repo.path;
    const mirror = isOpened ? opened : await openMirror(workplace, repo);
    const plan = await planOf(workplace, mirror, repo, request, true);
    const workers = tree.filter(
      (task) =>
        workplace.office.repoNameOf(task) === repo.name &&
        (task === request || (task.outcome === 'succeeded' && !ranOnNamedBranch(task))),
    );
    await withChange(workplace, plan.key, async () => {
      const closed = closedChanges(workplace.layout).filter((one) => one.mirror === mirror.name);
      if (
        latestChange(workplace.layout, plan.key) ||
        closed.some(({ requests }) => requests.includes(formatRef(request)))
      )
        return;
      const change = await changeOf(plan, workers);
      if (change) await saveChange(workplace, change);
    });
  }
}

/** Joins the workers' branches on the request's, except those that the owner has merged and any that conflicts. */
async function changeOf(plan: BranchPlan, workers: Task[]): Promise<Change | undefined> {
  const { workplace, mirror, repo, request, key } = plan;
  await mirror.refresh();
  const base = await baseOf(mirror, repo.base);
  const tipOf = (branch: string | undefined): string | undefined => mirror.refs.get(`refs/owner/heads/${branch}`);
  const sources = workers.filter(
    ({ header }, index) =>
      tipOf(header.branch) && workers.findIndex((other) => other.header.branch === header.branch) === index,
  );
  const leftOut: Change['leftOut'] = {};
  let [tip, mergedAs]: (string | undefined)[] = [];
  for (const { id, title, header } of sources) {
    const theirs = tipOf(header.branch) ?? '';
    const from = (await mirror.ask(['merge-base', theirs, base.commit])) ?? base.commit;
    const holder = await commitThatHolds(mirror, base.commit, theirs, from);
    if (holder) mergedAs = holder;
    else if (!tip || (await mirror.contains(theirs, tip))) tip = theirs;
    else if (!(await mirror.contains(tip, theirs))) {
      const tree = await mirror.ask(['merge-tree', '--write-tree', '--no-messages', tip, theirs]);
      if (tree) tip = await mirror.makeCommit(tree, [tip, theirs], `Merge ${header.branch}: ${title}`);
      else leftOut[id] = { tried: '', cause: `It conflicts with the rest. It is on \`${header.branch}\`.` };
    }
  }
  const change: Change = {
    ...newChange(plan, base),
    repos: [repo.name],
    requests: [formatRef(request)],
    // One that is left out must not be pruned when the rest has landed.
    branches: sources
      .flatMap(({ id, header }) => (leftOut[id] ? [] : (header.branch ?? [])))
      .filter((branch) => branch !== key.branch && isOfficeBranch(branch)),
    authors: union([], ...workers.map(({ assignee }) => assignee)),
    ...{ hasWork: true, isEarlier: true, leftOut },
  };
  // The office then knows them as its own, and prunes them with the change.
  for (const branch of [key.branch, ...change.branches]) await followOwner(mirror, branch);
  if (!tip) {
    const closed = { as: 'merged', at: new Date().toISOString(), commit: mergedAs } as const;
    return mergedAs && request.outcome === 'succeeded' ? { ...change, closed } : undefined;
  }
  await mirror.moveBranch(key.branch, tip);
  return withTip(workplace, mirror, change);
}
