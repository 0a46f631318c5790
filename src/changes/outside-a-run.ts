// Checks that belong to no run: before a landing, of a branch that the owner has added to, and by `done`.

import { notify } from '../engine/notices.js';
import type { Workplace } from '../engine/workplace.js';
import type { Repo } from '../office/repos.js';
import { isAgent } from '../office/role.js';
import { openRunLog } from '../queue/run-logs.js';
import type { CheckoutUser } from '../run/checkouts/taken.js';
import { inheritedEnvironment, secretsOf } from '../run/environment.js';
import type { RunEvent } from '../runners/runner.js';
import { logTextOf } from '../runners/runner.js';
import type { AgentName } from '../runners/table.js';
import { agentEnvironment } from '../runners/table.js';
import { HOUR, withTimeLimit } from '../sys/clock.js';
import { DISK_TROUBLE, messageOf, Refusal, tolerating } from '../sys/errors.js';
import { reservePorts } from '../sys/ports.js';
import { randomToken } from '../sys/random.js';
import { formatDuration } from '../sys/units.js';
import type { TaskRef } from '../task/ref.js';
import { parseRef } from '../task/ref.js';
import { deliverElsewhere, joinHandwork } from './joining/elsewhere.js';
import { unlessRefusal } from './joining/handwork.js';
import { leftOutNotes } from './joining/summary.js';
import { unverifiable } from './problems.js';
import type { Change } from './record.js';
import { union, updateChange } from './record.js';
import type { Standing } from './standing.js';
import { hasPassed } from './standing.js';

/** Runs `work` with ports and a log of its own. The code that it checks is that of `authors`. */
export async function outsideARun<T>(
  workplace: Workplace,
  task: TaskRef,
  authors: string[],
  signal: AbortSignal,
  work: (user: CheckoutUser) => Promise<T>,
): Promise<T> {
  const { layout, office, queue } = workplace;
  const [desk, take, ports] = [await queue.desk(), `check${randomToken(6)}`, await reservePorts()];
  const [log, secrets] = [openRunLog(layout, task, take), secretsOf(undefined)];
  const own = { INTRAY_OFFICE: layout.root, INTRAY_TASK: task.id, INTRAY_PORT: String(ports.first) };
  const env = { ...inheritedEnvironment(), ...own };
  const roles = authors.flatMap((name) => office.findRole(name) ?? []);
  // What an agent wrote is given no variable that the agent was not.
  const agent = roles.find(isAgent);
  const verifyEnv = agent
    ? {
        ...agentEnvironment(
          agent.runner as AgentName,
          roles.flatMap(({ env: named }) => named),
        ),
        ...own,
      }
    : env;
  const emit = (event: RunEvent): void => {
    const text = logTextOf(event);
    if (text !== undefined) tolerating(DISK_TROUBLE, () => log.write(text));
  };
  try {
    const beforeStart = (pid: number): void => desk.recordProcess(take, pid);
    return await work({ workplace, signal, env, verifyEnv, emit, secrets, mark: `${desk.name}.${take}`, beforeStart });
  } finally {
    ports.release();
    tolerating(DISK_TROUBLE, log.close);
    tolerating(DISK_TROUBLE, () => desk.forgetProcess(take));
  }
}

/** The first is where its branch is merged. Refused if repos.yaml no longer has one of them. */
export function reposOf({ office }: Workplace, change: Change): [Repo, ...Repo[]] {
  const [first, ...others] = change.repos.map((name) => {
    const repo = office.repos.get(name);
    if (!repo) throw new Refusal(office.repoProblem(name) ?? '');
    return repo;
  });
  if (!first) throw new Refusal(`The record of ${change.branch} names no repository.`);
  return [first, ...others];
}

/** As long as a run of the request's role may take. */
export function timeLimitOf({ office }: Workplace, change: Change): number {
  return Math.max(0, ...change.authors.flatMap((name) => office.findRole(name)?.timeout ?? [])) || HOUR;
}

/** For a change that is `unverified`: joins its handwork, and checks its tip. A failure is recorded, and the owner is told. */
export async function verifyChange(
  workplace: Workplace,
  { change, request }: Standing,
  signal: AbortSignal,
): Promise<void> {
  const verify = async (user: CheckoutUser): Promise<string | undefined> => {
    if (!request) return 'Its request is gone.';
    await joinHandwork(user, request);
    return (await deliverElsewhere(user, request, reposOf(workplace, change), true))?.fault?.cause;
  };
  const limit = timeLimitOf(workplace, change);
  const { value, timedOut } = await withTimeLimit(limit, signal, (limited) =>
    outsideARun(workplace, parseRef(change.request), change.authors, limited, verify).catch((error: unknown) => {
      if (!limited.aborted) unlessRefusal(error);
      return messageOf(error);
    }),
  );
  if (signal.aborted) return;
  const cause = timedOut ? `Its check timed out after ${formatDuration(limit)}.` : value;
  const saved = await updateChange(workplace, change, (now) => {
    const isUnchecked =
      now.tip === change.tip && now.tip && !reposOf(workplace, now).every((repo) => hasPassed(now, repo, now.tip));
    const failure = cause ?? (isUnchecked ? 'Its branch could not be checked.' : undefined);
    return { hasHandwork: undefined, failed: failure === undefined ? undefined : { commit: now.tip, cause: failure } };
  });
  const [trouble] = union([], saved?.failed?.cause, ...(change.hasHandwork ? leftOutNotes(saved) : []));
  if (saved && trouble) await notify(workplace, unverifiable(saved, trouble));
}
