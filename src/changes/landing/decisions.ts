// What a person decides about a change: to merge it, to think again, or to give it up.

import path from 'node:path';
import type { Workplace } from '../../engine/workplace.js';
import { shortCommit } from '../../git/git.js';
import { readEntries } from '../../queue/entry.js';
import type { Layout } from '../../queue/layout.js';
import { fetchShared, openMirror } from '../../run/checkouts/mirrors.js';
import { Refusal } from '../../sys/errors.js';
import { remove } from '../../sys/write.js';
import type { ProblemMaker, Words } from '../../task/problem.js';
import { defineProblem, refusalOf } from '../../task/problem.js';
import type { TaskRef } from '../../task/ref.js';
import { formatRef, parseRef, quoteRef } from '../../task/ref.js';
import { unlessRefusal } from '../joining/handwork.js';
import { reposOf } from '../outside-a-run.js';
import { landsUnasked, unmergedBefore } from '../problems.js';
import type { Change, ChangeKey } from '../record.js';
import {
  closeChange,
  closedOf,
  fileNameOf,
  latestChange,
  openChanges,
  recordAboutChange,
  saveChange,
  withChange,
} from '../record.js';
import { closeIfLanded } from '../refresh.js';
import { hasRepository, standingOf } from '../standing.js';

const refusal = (code: string, ja: string): ProblemMaker<Words> =>
  defineProblem<Words>(`refused.change-${code}`, { en: (words) => words, ja });
const hasMoved = refusal('moved', '表示された後に変更が更新されました。新しい差分を確認してください。');
const isClosed = refusal('closed', 'この変更はすでにマージ済みか、破棄されています。');
const isWorking = refusal('working', 'この依頼はまだ作業中です。');
const comesLater = refusal('later', '先にマージが必要な変更があります。');

function refuse(maker: ProblemMaker<Words>, change: Change, text: string): never {
  throw refusalOf(maker({ task: parseRef(change.request) }, { text }));
}

const idOf = (change: Change): string => quoteRef(parseRef(change.request));

/** `shown` is the commit that the person saw, or its start. */
async function refuseUnlessDecidable(workplace: Workplace, change: Change, shown: string | undefined): Promise<void> {
  if (shown !== undefined && !change.tip?.startsWith(shown))
    refuse(hasMoved, change, `${change.branch} has moved since you saw it. Read it again: intray diff ${idOf(change)}`);
  const { state, unfinished = parseRef(change.request) } = await standingOf(workplace, change);
  if (state === 'working')
    refuse(
      isWorking,
      change,
      `"${change.title}" is still being worked on. Wait for it, or stop it: intray cancel ${quoteRef(unfinished)}`,
    );
}

/** Records the decision to merge the change's tip. A discarded change is taken up again. Gives a merged one as it is. */
export function decideToMerge(
  workplace: Workplace,
  key: Change,
  shown: string | undefined,
  by: string,
): Promise<Change> {
  return withChange(workplace, key, async (open) => {
    const last = open ?? latestChange(workplace.layout, key) ?? key;
    if (last.closed?.as === 'merged') return last;
    const change = { ...last, closed: undefined };
    if (last.closed && shown !== undefined)
      refuse(isClosed, change, `"${change.title}" was discarded. To merge it after all: intray merge ${idOf(change)}`);
    await refuseUnlessDecidable(workplace, change, shown);
    if (!change.tip)
      throw new Refusal(`None of the work on "${change.title}" has reached its branch, so there is nothing to merge.`);
    const before = unmergedBefore(workplace, change);
    if (before && !before.decision)
      refuse(
        comesLater,
        change,
        `"${change.title}" stands on "${before.title}". Merge that first: intray merge ${idOf(before)}`,
      );

    // A person's word replaces that of `land: auto`, which a pause would hold.
    const earlier = change.decision?.by === AUTOMATIC ? undefined : change.decision;
    const decision = earlier ?? { commit: change.tip, by, at: new Date().toISOString() };
    const saved = await saveChange(workplace, { ...change, decision, obstacle: undefined, withdrawn: undefined });
    if (last.closed) remove(path.join(closedOf(workplace.layout), fileNameOf(change)));
    if (!earlier)
      recordAboutChange(workplace, change, 'to merge', by, `${change.branch} at ${shortCommit(change.tip)}`);
    return saved;
  });
}

/** For `land: auto`. It looks again while nothing can change, so that a person's word just now is not overridden. */
export function decideUnasked(workplace: Workplace, key: ChangeKey): Promise<void> {
  return withChange(workplace, key, async (change) => {
    if (
      !change?.tip ||
      unmergedBefore(workplace, change) ||
      !landsUnasked(workplace, await standingOf(workplace, change))
    )
      return;
    if (isAboutToBeCarriedOn(workplace, change)) return;
    await saveChange(workplace, {
      ...change,
      decision: { commit: change.tip, by: AUTOMATIC, at: new Date().toISOString() },
    });
  });
}

/** A task in the queue that continues its request, such as a review, has its say first. */
function isAboutToBeCarriedOn({ queue }: Workplace, { requests }: Change): boolean {
  const ids = requests.map((ref) => parseRef(ref).id);
  const queued = (['waiting', 'inbox', 'doing'] as const).flatMap((state) => readEntries(queue, state));
  return queued.some(({ task, claim }) => claim?.from !== 'done' && ids.includes(task?.header.continues ?? ''));
}

export const AUTOMATIC = 'land: auto';

/** A swap may have got through just before a crash. Gives the change as merged if so. */
async function landedAfterAll(workplace: Workplace, change: Change): Promise<Change | undefined> {
  if (!change.candidates?.length || !hasRepository(workplace, change)) return undefined;
  const mirror = await openMirror(workplace, reposOf(workplace, change)[0]);
  await fetchShared(workplace, mirror, [change.base]).catch(unlessRefusal);
  return closeIfLanded(workplace, mirror, change);
}

/** Voids the decisions on a request's changes, and keeps `land: auto` from making one. Gives those that it held back. */
export async function withdraw(workplace: Workplace, request: TaskRef, by: string): Promise<Change[]> {
  const heldBack: Change[] = [];
  for (const key of openChangesOf(workplace.layout, request)) {
    await withChange(workplace, key, async (change) => {
      if (!change || (await landedAfterAll(workplace, change))) return;
      if (!change.decision && !landsUnasked(workplace, await standingOf(workplace, change))) return;
      heldBack.push(
        await saveChange(workplace, { ...change, decision: undefined, obstacle: undefined, withdrawn: change.tip }),
      );
      recordAboutChange(workplace, change, 'held back', by, change.branch);
    });
  }
  return heldBack;
}

export function openChangesOf(layout: Layout, request: TaskRef): Change[] {
  return openChanges(layout).filter(({ requests, hasWork }) => hasWork && requests.includes(formatRef(request)));
}

/** Its branches stay until they are pruned. */
export function discardChange(
  workplace: Workplace,
  key: Change,
  shown: string | undefined,
  by: string,
): Promise<Change> {
  return withChange(workplace, key, async (open) => {
    const change =
      (open && (await landedAfterAll(workplace, open))) ?? open ?? latestChange(workplace.layout, key) ?? key;
    if (change.closed?.as === 'merged')
      refuse(isClosed, change, `"${change.title}" has already been merged into ${change.base}.`);
    if (change.closed) return change;
    await refuseUnlessDecidable(workplace, { ...change, sendBack: undefined }, shown);
    return closeChange(workplace, change, { as: 'discarded', by });
  });
}
