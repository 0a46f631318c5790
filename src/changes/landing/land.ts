// Carries out a decision to merge: join the change to the base as it now is, verify that very commit, and swap.
// Each step is safe to repeat, and the first asks git whether an earlier try got through.

import { isDeepStrictEqual } from 'node:util';
import type { Workplace } from '../../engine/workplace.js';
import type { Base } from '../../git/base.js';
import { baseOf, swapBase } from '../../git/base.js';
import { commitThatHolds } from '../../git/diff.js';
import type { Mirror } from '../../git/mirror.js';
import { followOwner } from '../../git/publish.js';
import type { Office } from '../../office/office.js';
import type { Repo } from '../../office/repos.js';
import { DeskLost } from '../../queue/desk.js';
import type { Lease } from '../../queue/lease.js';
import { fetchShared, openMirror } from '../../run/checkouts/mirrors.js';
import type { CheckoutUser } from '../../run/checkouts/taken.js';
import { inTurn } from '../../run/turns.js';
import { verifyCommandsOf } from '../../run/verify.js';
import { HOUR, SECOND, withTimeLimit } from '../../sys/clock.js';
import { DISK_TROUBLE, messageOf, Refusal, tolerating } from '../../sys/errors.js';
import { formatDuration } from '../../sys/units.js';
import { parseRef } from '../../task/ref.js';
import type { Task } from '../../task/task.js';
import { withTip } from '../branches.js';
import { outsideARun, reposOf, timeLimitOf } from '../outside-a-run.js';
import { landingLeaseOf, unmergedBefore } from '../problems.js';
import type { Change, ChangeKey } from '../record.js';
import { closeChange, latestChange, openChange, saveChange, union, updateChange, withChange } from '../record.js';
import { closeIfLanded } from '../refresh.js';
import type { Standing } from '../standing.js';
import { standingOf } from '../standing.js';
import { makeCandidate } from './candidate.js';
import { deliverSendBack, sentBack } from './send-back.js';

const MOST_BASE_MOVES = 5;
const FIRST_RETRY_MS = 15 * SECOND;
const LOOK_EVERY_MS = 200;

/** Ends with the change merged, sent back, held up by an obstacle, or no longer decided. */
export async function land(
  workplace: Workplace,
  key: ChangeKey,
  signal: AbortSignal,
  onWait?: () => void,
): Promise<void> {
  await inTurn(workplace, landingLeaseOf(key), signal, (lease) => landInTurn(workplace, key, lease, signal), onWait);
}

async function landInTurn(workplace: Workplace, key: ChangeKey, lease: Lease, signal: AbortSignal): Promise<void> {
  const change = openChange(workplace.layout, key);
  const decision = change?.decision;
  if (!change || !decision) return;

  // A check is not worth finishing once its decision is void.
  const voided = new AbortController();
  const looking = setInterval(() => {
    if (tolerating(DISK_TROUBLE, () => openChange(workplace.layout, key)?.decision?.commit !== decision.commit))
      voided.abort();
  }, LOOK_EVERY_MS);
  const attempts = async (user: CheckoutUser): Promise<void> => {
    for (let moves = 0; moves < MOST_BASE_MOVES; moves++) if (await attempt(user, key, decision.commit, lease)) return;
    throw new Refusal(`${change.base} moved during each of ${MOST_BASE_MOVES} checks.`);
  };
  const limit = timeLimitOf(workplace, change);
  const { value: error, timedOut } = await withTimeLimit(limit, AbortSignal.any([signal, voided.signal]), (limited) =>
    outsideARun(workplace, parseRef(change.request), change.authors, limited, attempts).then(
      () => undefined,
      (thrown: unknown) => thrown,
    ),
  ).finally(() => clearInterval(looking));

  if (error !== undefined && !signal.aborted && !voided.signal.aborted) {
    if (error instanceof DeskLost) throw error;
    const cause = timedOut ? `Its check timed out after ${formatDuration(limit)}.` : messageOf(error);
    await updateChange(workplace, key, ({ obstacle, decision: standing }) => {
      const tries = (obstacle?.tries ?? 0) + 1;
      return {
        obstacle: standing && { cause, tries, retryAt: Date.now() + Math.min(HOUR, FIRST_RETRY_MS * 2 ** (tries - 1)) },
      };
    });
  }
  await deliverSendBack(workplace, key);
}

/** False if the base moved, so that it must be done again. */
async function attempt(user: CheckoutUser, key: ChangeKey, tip: string, lease: Lease): Promise<boolean> {
  const { workplace, signal } = user;
  const found = openChange(workplace.layout, key);
  if (!found) return true;
  const repos = reposOf(workplace, found);
  const mirror = await openMirror(workplace, repos[0], signal);
  await fetchShared(workplace, mirror, [found.base], signal);

  /** Runs `work` if the decision still stands, while nothing can void it. */
  const ifDecided = <T>(work: (change: Change, standing: Standing) => Promise<T>): Promise<T | undefined> =>
    withChange(workplace, key, async (stored) => {
      if (!stored) return undefined;
      await mirror.update();
      await followOwner(mirror, stored.branch);
      const change = await withTip(workplace, mirror, stored);
      if (await closeIfLanded(workplace, mirror, change)) return undefined;
      const standing = await standingOf(workplace, change);
      if (change.decision?.commit === tip && standing.state !== 'working') return work(change, standing);
      const isVoid =
        change.decision?.commit === change.tip && standing.state !== 'working'
          ? {}
          : { decision: undefined, obstacle: undefined };
      return void (await saveChange(workplace, { ...change, ...isVoid }));
    });

  const standing = await ifDecided(async (_, current) => current);
  if (!standing || unmergedBefore(workplace, standing.change)) return true;
  const { change, request } = standing;
  const base = await baseOf(mirror, change.base);
  if (base.place === 'fixed') throw new Refusal(`Its base, ${base.name}, is not a branch.`);

  await refuseIfAheadOfEarlier(workplace, mirror, change, base);
  const checks = repos.map((repo) => ({
    repo,
    commands: commandsBeforeLanding(workplace.office, change, repo, request),
  }));
  const commands = checks.flatMap((check) => check.commands);
  const earlier = change.candidates?.findLast(
    (one) => one.base === base.commit && one.tip === tip && isDeepStrictEqual(one.commands, commands),
  );
  const made = earlier ?? (await makeCandidate(user, mirror, change, base, checks));
  signal.throwIfAborted();

  const isOver = await ifDecided(async (current) => {
    if ('trouble' in made) return void (await saveChange(workplace, sentBack(current, base, made)));
    const { commit } = made;
    const candidates = [
      ...(current.candidates ?? []).filter((one) => one.commit !== commit),
      { commit, base: base.commit, tip, commands },
    ];
    const recorded = await saveChange(workplace, { ...current, candidates });
    if (!lease.isHeld()) throw new DeskLost();
    if (!(await swapBase(mirror, base, commit))) return false;
    return void (await closeChange(workplace, recorded, {
      as: 'merged',
      commit,
      by: current.decision?.by,
      wasPushed: base.place === 'origin',
    }));
  });
  return isOver !== false;
}

/** It would land without the work that it stands on, and the owner's next pull would then undo that work. */
async function refuseIfAheadOfEarlier(workplace: Workplace, mirror: Mirror, change: Change, base: Base): Promise<void> {
  for (const branch of change.after) {
    const { closed, tip, from } = latestChange(workplace.layout, { ...change, branch }) ?? {};
    if (!closed?.commit || closed.by || !tip || !from || (await mirror.contains(base.commit, closed.commit))) continue;
    if (!(await commitThatHolds(mirror, base.commit, tip, from)))
      throw new Refusal(
        `It stands on ${branch}, which you merged yourself, and ${base.name} lacks that until you push it.`,
      );
  }
}

/** The repository's commands, and the request's own as far as they are about the commit. */
function commandsBeforeLanding(office: Office, change: Change, repo: Repo, request: Task | undefined): string[] {
  const own =
    request && office.repoNameOf(request) === repo.name
      ? verifyCommandsOf(office, office.findRole(request.assignee), request)
      : [];
  return union(repo.verify, ...own.filter((command) => !change.notOfCommit?.includes(command)));
}
