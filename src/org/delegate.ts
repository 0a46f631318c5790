// A run hands work down. The subtask is held until the run's own result is recorded.

import { tasksWithId } from '../engine/find.js';
import type { Workplace } from '../engine/workplace.js';
import { heldTasks, holdTask, saveRunRequest } from '../queue/run-requests.js';
import { ownTask, type Run } from '../run/actor.js';
import { Refusal } from '../sys/errors.js';
import { didYouMean } from '../sys/text.js';
import type { Draft } from '../task/create.js';
import { rootOf, type Task } from '../task/task.js';
import { prepare } from './submit.js';

export async function delegate(workplace: Workplace, run: Run, draft: Draft): Promise<Task> {
  const { entry, take } = ownTask(workplace, run);
  const parent = entry.task;
  const { delegates_to } = workplace.office.role(run.role);
  if (!delegates_to.includes(draft.assignee)) {
    throw new Refusal(
      `${run.role} may not delegate to "${draft.assignee}". ${didYouMean(draft.assignee, delegates_to)}`,
    );
  }
  const held = heldTasks(workplace.queue, take);
  const limit = limitReached(workplace, parent, draft.assignee, held.length);
  if (limit) {
    await saveRunRequest(workplace.queue, take, 'limitReached', limit);
    throw new Refusal(`Not delegated, since ${limit}. A person will be asked whether to go on. End this run now.`);
  }
  const above = [parent.id, parent.header.parent, rootOf(parent)];
  const circular = [...(draft.after ?? []), draft.continues].find((id) => id && above.includes(id));
  if (circular) throw new Refusal(`${circular} waits for this subtask, so the subtask cannot follow or continue it.`);
  const known = draft.after?.filter((id) => parent.header.briefed?.includes(id));
  const continues = draft.continues ?? (await workToRedo(workplace, parent, draft, held));
  const continued =
    held.find(({ id }) => id === continues) ??
    (continues ? (await tasksWithId(workplace, continues))[0]?.task : undefined);
  const { office } = workplace;
  const repo = draft.repo ?? (continued && office.repoNameOf(continued)) ?? office.repoNameOf(parent);
  refuseUnlistedCommands(workplace, { ...draft, repo });
  const needsApproval = await takesOwnersBranch(workplace, parent, { ...draft, repo });
  const subtask = prepare(
    workplace,
    {
      ...draft,
      ...(needsApproval && { approval: 'required' }),
      from: run.role,
      priority: draft.priority ?? parent.priority,
      repo,
      continues,
      parent: parent.id,
      root: rootOf(parent),
      siblings_before: parent.header.subtasks?.length ?? 0,
      above: [...(parent.header.above ?? []), run.role],
      // The manager has read how these ended, and wants the work all the same.
      waived: known?.length ? known : undefined,
      // The manager hears of a failure anyway, so what was to follow it need not wait for a person.
      on_dependency_rejected: draft.after && (draft.on_dependency_rejected ?? 'abandon'),
    },
    held,
  );
  await holdTask(workplace.queue, take, subtask);
  return subtask;
}

/** Each approval grants the limits once more. */
function limitReached({ office }: Workplace, { header }: Task, role: string, heldCount: number): string | undefined {
  const { above = [], delegations = 0, limits_extended = 0 } = header;
  const allowance = (limit: keyof typeof office.company.limits): number =>
    office.company.limits[limit] * (limits_extended + 1);
  const isCycle = above.includes(role) && role !== header.assignee;
  if (isCycle && limits_extended === 0) return `the work would go in a circle, back to ${role}`;
  if (above.length >= allowance('depth'))
    return `it has reached the limit of ${allowance('depth')} levels of delegation`;
  if (heldCount >= allowance('subtasks'))
    return `it has reached the limit of ${allowance('subtasks')} subtasks at once`;
  if (delegations >= allowance('rounds'))
    return `it has reached the limit of ${allowance('rounds')} rounds of delegation`;
  return undefined;
}

/** After a review has said no, work for a role that had one line of work here picks that line up again. */
async function workToRedo(workplace: Workplace, parent: Task, draft: Draft, held: Task[]): Promise<string | undefined> {
  const found = await Promise.all((parent.header.subtasks ?? []).map((id) => tasksWithId(workplace, id)));
  const earlier = found.flat().map(({ task }) => task);
  const continued = new Set(
    [...earlier, ...held].filter(({ assignee }) => assignee === draft.assignee).map(({ header }) => header.continues),
  );
  const rejected = earlier.findLast(({ outcome }) => outcome === 'rejected');
  const isStanding =
    rejected && !earlier.slice(earlier.indexOf(rejected) + 1).some(({ assignee }) => assignee === rejected.assignee);
  const lines = earlier.filter(
    ({ id, assignee, header }) =>
      assignee === draft.assignee && !continued.has(id) && (!draft.repo || draft.repo === header.repo),
  );
  // A second review is of the new work, not a continuation of the first review.
  return isStanding && rejected.assignee !== draft.assignee && lines.length === 1 ? lines[0]?.id : undefined;
}

/**
 * Work on a named branch goes into the owner's repository with no merge. So a confined manager needs a person's yes
 * to choose one that is there already, unless its task or an earlier subtask has it.
 */
async function takesOwnersBranch(workplace: Workplace, parent: Task, draft: Draft): Promise<boolean> {
  const { office } = workplace;
  const { branch, assignee } = draft;
  if (!branch || !office.isConfined(office.role(parent.assignee))) return false;
  // Every command loads this file, and few need git.
  const [{ commitOf }, { isOfficeBranch }] = await Promise.all([import('../git/git.js'), import('../git/mirror.js')]);
  if (isOfficeBranch(branch)) return false;
  const repo = office.repos.get(draft.repo ?? office.role(assignee).repo ?? '');
  if (!repo) return false;
  const earlier = await Promise.all((parent.header.subtasks ?? []).map((id) => tasksWithId(workplace, id)));
  // One that was refused, or cancelled while it waited, never started.
  const started = earlier.flat().flatMap(({ task }) => (task.header.started_at ? task : []));
  const hasIt = (task: Task): boolean => task.header.branch === branch && office.repoNameOf(task) === repo.name;
  if ([parent, ...started].some(hasIt)) return false;
  const tips = [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`].map((ref) => commitOf(repo.path, ref));
  return (await Promise.all(tips)).some(Boolean);
}

/** A run's text never becomes a command: it can only choose among those that a person has listed. */
function refuseUnlistedCommands({ office }: Workplace, { verify = [], assignee, repo }: Draft): void {
  if (verify.length === 0) return;
  const listed = [
    ...office.role(assignee).verify,
    ...(office.repos.get(repo ?? office.role(assignee).repo ?? '')?.verify ?? []),
  ];
  const unlisted = verify.find((command) => !listed.includes(command));
  if (unlisted === undefined) return;
  throw new Refusal(
    `"${unlisted}" is not a verify command of ${assignee} or its repository. ${didYouMean(unlisted, listed)}`,
  );
}
