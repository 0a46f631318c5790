// Which branch a task works on, and which branches its work then goes through on its way to the request's.

import { tasksWithId } from '../engine/find.js';
import type { Workplace } from '../engine/workplace.js';
import type { Base } from '../git/base.js';
import { baseOf } from '../git/base.js';
import { isOfficeBranch, type Mirror, refOf } from '../git/mirror.js';
import { isInUse } from '../git/repository.js';
import type { Repo } from '../office/repos.js';
import { ownBranchOf } from '../run/place.js';
import { Refusal } from '../sys/errors.js';
import { formatRef, parseRef } from '../task/ref.js';
import type { Task } from '../task/task.js';
import type { Change, ChangeKey } from './record.js';
import { closedChanges, latestChange, openChanges, saveChange, union, withChange } from './record.js';

export type BranchPlan = {
  workplace: Workplace;
  mirror: Mirror;
  repo: Repo;
  task: Task;
  branch: string;
  /** The branches of the tasks above it, nearest first. The last is the change's own; with none, `branch` is. */
  above: string[];
  /** Branches to start from, for as long as `branch` has no commit. */
  forkOf: string[];
  /** The top of its line: a request, or a subtask that stays apart on a branch of its own. */
  request: Task;
  key: ChangeKey;
  isNamed: boolean;
};

type Choice = { branch: string; forkOf?: string; isNamed?: boolean };

/** Handwork is on whatever branch its `branch` says, so for `isByHand` that does not keep a subtask apart. */
export async function planOf(
  workplace: Workplace,
  mirror: Mirror,
  repo: Repo,
  task: Task,
  isByHand: boolean,
): Promise<BranchPlan> {
  const open = openChanges(workplace.layout).filter((change) => change.mirror === mirror.name);
  const changeOf = (ref: string): Change | undefined => open.find(({ requests }) => requests.includes(ref));
  const named = ({ header, ...rest }: Task): string | undefined =>
    header.branch && (isOfficeBranch(header.branch) || workplace.office.repoNameOf({ header, ...rest }) === repo.name)
      ? header.branch
      : undefined;

  const line = [task];
  for (let top = task; top.header.root && !changeOf(formatRef(top)); ) {
    const isApart = !isOfficeBranch(named(top) ?? 'intray/') && !(isByHand && top === task);
    const parent = isApart ? undefined : await parentOf(workplace, top);
    if (!parent || line.some(({ name }) => name === parent.name)) break;
    line.push(parent);
    top = parent;
  }

  const request = line.at(-1) ?? task;
  const wanted = named(request);
  const retriedIn = open.find((change) => isRetriedSubtask(change, request));
  const carriedOn =
    retriedIn ??
    changeOf(formatRef(request)) ??
    (wanted
      ? open.find((change) => isOfficeBranch(wanted) && isPartOf(change, wanted))
      : await continuedChange(workplace, request, open));
  const top = carriedOn ?? (await branchOfRequest(workplace, mirror, repo, request, wanted, isByHand));
  const choices: Choice[] = retriedIn ? [{ branch: ownBranchOf(request) }, top] : [top];
  for (const subtask of line.slice(0, -1).reverse()) {
    const [own, inherited] = [ownBranchOf(subtask), named(subtask)];
    const isFree = inherited && !choices.some(({ branch }) => branch === inherited);
    if (isFree && carriedOn?.branches.includes(inherited)) choices.unshift({ branch: inherited });
    else
      choices.unshift({
        branch: own,
        forkOf: isFree && inherited !== own && !wasMerged(workplace, mirror, inherited) ? inherited : undefined,
      });
  }

  const [{ branch } = top, ...above] = choices;
  const plan = { workplace, mirror, repo, task, request, branch, above: above.map((other) => other.branch) };
  const forkOf = choices.flatMap((choice) => choice.forkOf ?? []);
  return { ...plan, forkOf, key: { mirror: mirror.name, branch: top.branch }, isNamed: top.isNamed ?? false };
}

/** For the top of a line. A subtask that is retried after its manager has done with it has no parent any more. */
export function isRetriedSubtask(change: Change, request: Task): boolean {
  return change.branches.includes(ownBranchOf(request));
}

/** A follow-up that never came to the repository, such as a question, does not end the line. */
async function continuedChange(workplace: Workplace, request: Task, open: Change[]): Promise<Change | undefined> {
  const earlier = new Set(union([], request.header.continues));
  for (const id of earlier) {
    // `continues` holds only an id, and a plain one may be that of several requests.
    const changes = open.filter(({ requests }) => requests.some((ref) => parseRef(ref).id === id));
    if (changes.length > 0) return changes.length === 1 ? changes[0] : undefined;
    const [entry, namesake] = await tasksWithId(workplace, id);
    if (entry?.task.header.continues && !namesake) earlier.add(entry.task.header.continues);
  }
  return undefined;
}

export function isPartOf(change: Change, branch: string): boolean {
  return change.branch === branch || change.branches.includes(branch);
}

async function parentOf(workplace: Workplace, { id, header }: Task): Promise<Task | undefined> {
  return (await tasksWithId(workplace, header.parent ?? '')).find(({ task }) => task.header.subtasks?.includes(id))
    ?.task;
}

/** After a squash, work that went on from the old branch would conflict, or silently lose a revert. */
function wasMerged({ layout }: Workplace, mirror: Mirror, branch: string): boolean {
  return closedChanges(layout).some(
    (change) => change.mirror === mirror.name && change.closed?.as === 'merged' && isPartOf(change, branch),
  );
}

/** For a request that has no open change to carry on. */
async function branchOfRequest(
  workplace: Workplace,
  mirror: Mirror,
  repo: Repo,
  request: Task,
  wanted: string | undefined,
  isByHand: boolean,
): Promise<Choice> {
  const own = ownBranchOf(request);
  if (!wanted || wanted === own) return { branch: own };
  if ((await mirror.ask(['check-ref-format', '--branch', wanted])) !== wanted)
    throw new Refusal(`"${wanted}" cannot be the name of a git branch.`);
  if (isOfficeBranch(wanted)) {
    if (wasMerged(workplace, mirror, wanted)) return { branch: own };
    const wasDiscarded = latestChange(workplace.layout, { mirror: mirror.name, branch: wanted });
    return wasDiscarded ? { branch: own, forkOf: wanted } : { branch: wanted };
  }
  // Nothing reaches the base but by landing.
  if (wanted === (await baseOf(mirror, repo.base)).name) return { branch: own };
  const isTheirs = !isByHand && (await isInUse(mirror.owner, wanted));
  return isTheirs ? { branch: own, forkOf: wanted, isNamed: true } : { branch: wanted, isNamed: true };
}

export function newChange({ key, request, isNamed }: BranchPlan, base: Base): Change {
  return {
    ...{ ...key, repos: [], base: base.name, title: request.title, requests: [], request: formatRef(request) },
    ...{ isNamed: isNamed || undefined, after: [], branches: [], authors: [], passes: {} },
  };
}

/** Records that the task has a part in the change, which is made if there is none. */
export function enterChange(plan: BranchPlan, base: Base, author: string | undefined): Promise<Change> {
  const { workplace, mirror, repo, request, key } = plan;
  const ref = formatRef(request);
  return withChange(workplace, key, async (open) => {
    const earlier = open ? undefined : latestChange(workplace.layout, key);
    // What was merged or given up is not picked up again. The owner's own branch is, as it now stands.
    if (earlier)
      await mirror.moveBranch(
        key.branch,
        undefined,
        isOfficeBranch(key.branch) ? {} : { [refOf('published', key.branch)]: undefined },
      );
    const change: Change = open ?? { ...newChange(plan, base), joined: earlier?.joined };
    const isBeginning = !change.hasWork;
    const before = openChanges(workplace.layout).filter(
      (other) =>
        other.mirror === key.mirror &&
        other.branch !== key.branch &&
        other.tip &&
        !other.after.includes(key.branch) &&
        (plan.forkOf.some((branch) => isPartOf(other, branch)) ||
          (isBeginning && other.requests.some((one) => request.header.after?.includes(parseRef(one).id)))),
    );
    // Work that was given up comes back with a fork of its branch, or with the owner's branch that it was on.
    const revived = earlier || plan.forkOf.length > 0 ? givenUpOn(plan) : [];
    return saveChange(workplace, {
      ...change,
      repos: union(change.repos, repo.name),
      requests: union(change.requests, ref),
      after: union(change.after, ...before.map(({ branch }) => branch)),
      branches: union(change.branches, ...[plan.branch, ...plan.above].slice(0, -1)),
      authors: union(change.authors, author, ...[...before, ...revived].flatMap(({ authors }) => authors)),
      isEarlier: undefined,
    });
  });
}

function givenUpOn({ workplace, key, forkOf }: BranchPlan): Change[] {
  const branches = isOfficeBranch(key.branch) ? forkOf : [key.branch, ...forkOf];
  return closedChanges(workplace.layout).filter(
    (change) =>
      change.mirror === key.mirror && change.closed?.as !== 'merged' && branches.some((one) => isPartOf(change, one)),
  );
}
