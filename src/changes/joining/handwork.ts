// Work that no runner did: a person's, finished by `done` or `mv`, or a library handler's.

import path from 'node:path';
import * as v from 'valibot';
import { taskWithRef } from '../../engine/find.js';
import type { Workplace } from '../../engine/workplace.js';
import { baseOf } from '../../git/base.js';
import type { Mirror } from '../../git/mirror.js';
import type { Role } from '../../office/role.js';
import { unexaminedOf } from '../../queue/changes.js';
import { readEntry, taskFiles } from '../../queue/entry.js';
import { readRecords } from '../../queue/records.js';
import { confinedLike } from '../../run/checkouts/confinement.js';
import { openMirror } from '../../run/checkouts/mirrors.js';
import type { CheckoutUser } from '../../run/checkouts/taken.js';
import { directoryOfManualWork, repoOf, workdirOf } from '../../run/place.js';
import { verifyCommandsOf } from '../../run/verify.js';
import { describeFailure, runCommands } from '../../runners/commands.js';
import type { CheckResult } from '../../runners/verify.js';
import { faultOf, verifiedNote } from '../../runners/verify.js';
import { yieldToEventLoop } from '../../sys/clock.js';
import { Refusal } from '../../sys/errors.js';
import { exists, stat } from '../../sys/read.js';
import { follow } from '../../sys/sandbox/resolve.js';
import { isWithin, withMounts, writable } from '../../sys/sandbox/sandbox.js';
import { paragraphs } from '../../sys/text.js';
import { remove } from '../../sys/write.js';
import { formatRef, parseRef } from '../../task/ref.js';
import type { Task } from '../../task/task.js';
import { withTip } from '../branches.js';
import { isFromWorktrees } from '../earlier/tasks.js';
import { enterChange, planOf } from '../plan.js';
import { closedChanges, latestChange, openChanges, saveChange, withChange } from '../record.js';
import { treeUnder } from '../standing.js';
import { deliverElsewhere, joinHandwork, reposUnder, workOf } from './elsewhere.js';

/** Verifies and joins the task's branch. If it has none, its commands run in `workdir`, or where the work is likely to be. */
export async function checkHandwork(user: CheckoutUser, task: Task, workdir?: string): Promise<CheckResult> {
  const { workplace, signal } = user;
  const { office } = workplace;
  const repos = office.reposFile.read().value?.size ? await reposUnder(workplace, task) : [];
  const present = repos.filter((repo) => stat(repo.path));
  if (present.length > 0) await joinHandwork(user, task);
  const repo = repoOf(office, task);
  const onBranch = repo && present.includes(repo) ? await deliverElsewhere(user, task, [repo], true) : undefined;
  if (onBranch?.fault) return onBranch;

  const role = office.findRole(task.assignee);
  const commands = onBranch ? [] : verifyCommandsOf(office, role, task);
  const cwd = commands.length === 0 ? '.' : (workdir ?? (await directoryOfManualWork(office, role, task)));
  const checker = role && !repo && commands.length > 0 ? await checkerIn(user, role, cwd) : user;
  const failure = await runCommands(commands, { ...checker, cwd }, signal);
  if (failure) return { fault: { ...faultOf(failure), evidence: `It ran in ${cwd}. ${describeFailure(failure)}` } };
  const inPlace = verifiedNote(commands);

  const elsewhere = await deliverElsewhere(
    user,
    task,
    present.filter((other) => other !== repo),
    true,
  );
  if (elsewhere?.fault) return elsewhere;
  return {
    note: paragraphs(
      onBranch?.note,
      inPlace && repo ? `${inPlace} in ${cwd}, as its files lay and on no commit` : inPlace,
      elsewhere?.note,
    ),
  };
}

/** What lies in a confined role's working directory may be that role's code, whoever says that it is done. */
async function checkerIn(user: CheckoutUser, role: Role, cwd: string): Promise<CheckoutUser> {
  const { office } = user.workplace;
  const workdir = office.isConfined(role) && workdirOf(office, role);
  if (!workdir || !isWithin(follow(workdir).real, follow(path.resolve(cwd)).real)) return user;
  const checker = await confinedLike(user, [role.name]);
  return { ...checker, sandbox: withMounts(checker.sandbox, writable(workdir)) };
}

/**
 * Opens a change for each finished request whose handwork is on a branch. A file that was moved to done/ tells nobody.
 * `examined` holds the files in done/ that need no second look.
 */
export async function findHandwork(workplace: Workplace, examined: Set<string> = new Set()): Promise<void> {
  const { layout, queue, office } = workplace;
  if (!office.reposFile.read().value?.size) return;
  const files = taskFiles(layout.done);
  for (const file of examined) if (!exists(path.join(layout.done, file))) examined.delete(file);
  const mirrors = new Map<string, Mirror>();
  let known: Set<string> | undefined;

  const examine = async (request: Task): Promise<void> => {
    const { outcome, header } = request;
    if (outcome !== 'succeeded' || header.root || header.commit || !(header.subtasks || office.isHandwork(request)))
      return;
    known ??= new Set(
      [...openChanges(layout), ...closedChanges(layout)].flatMap(({ requests, joined = [] }) => [
        ...requests,
        ...joined,
      ]),
    );
    const tree = await treeUnder(workplace, request);
    if (isFromWorktrees(tree)) return;
    const handwork = tree.filter((task) => office.isHandwork(task) && !known?.has(formatRef(task)));
    for (const task of handwork) {
      const repo = repoOf(office, task);
      if (!repo || !stat(repo.path)) continue;
      const mirror = mirrors.get(repo.name) ?? (await openMirror(workplace, repo));
      mirrors.set(repo.name, mirror);
      const plan = await planOf(workplace, mirror, repo, task, true);
      const base = await baseOf(mirror, repo.base);
      const last = latestChange(layout, plan.key);
      if (last?.closed || last?.leftOut?.[task.id] || !(await workOf(plan, base))) continue;
      await enterChange(plan, base, task.assignee);
      await withChange(
        workplace,
        plan.key,
        async (change) =>
          change &&
          saveChange(workplace, { ...(await withTip(workplace, mirror, change)), hasWork: true, hasHandwork: true }),
      );
    }
  };

  // A repository that cannot be read holds up only its own requests, which are looked at again next time.
  for (const [index, file] of files.filter((name) => !examined.has(name)).entries()) {
    if (index % 100 === 99) await yieldToEventLoop();
    const task = readEntry(queue, { state: 'done', path: path.join(layout.done, file) })?.task;
    if (task) await examine(task).then(() => examined.add(file), unlessRefusal);
  }
  for (const { request, file } of readRecords<{ request: string }>(
    unexaminedOf(layout),
    '',
    v.object({ request: v.string() }),
  )) {
    const task = (await taskWithRef(workplace, parseRef(request)))?.task;
    // One that is on its way to the archive shows no outcome.
    if (!task || task.outcome) await (task ? examine(task) : Promise.resolve()).then(() => remove(file), unlessRefusal);
  }
}

export function unlessRefusal(error: unknown): undefined {
  if (!(error instanceof Refusal)) throw error;
  return undefined;
}
