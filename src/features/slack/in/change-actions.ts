// Merging, discarding and calling a merge off, from a thread.

import { unlessRefusal } from '../../../changes/joining/handwork.js';
import { openChangesOf } from '../../../changes/landing/decisions.js';
import { problemsOfChanges } from '../../../changes/problems.js';
import { type Change, closedChanges, fileNameOf, openChanges } from '../../../changes/record.js';
import { standingsOf } from '../../../changes/standing.js';
import type { Session } from '../../../ops/base/session.js';
import { discard, merge } from '../../../ops/merge.js';
import { cancel } from '../../../ops/steer.js';
import { Refusal } from '../../../sys/errors.js';
import { paragraphs } from '../../../sys/text.js';
import { inEnglish, problemBehind } from '../../../task/problem.js';
import { parseRef } from '../../../task/ref.js';
import type { Slack } from '../context.js';
import { taskNamed } from '../tasks.js';
import { commitText, targetOf, targetText } from '../text/change-text.js';
import type { ShownCommit } from '../threads.js';
import type { Incoming } from './incoming.js';
import { timeOfTs } from './message.js';

export type ChangeAction = { type: 'merge' | 'discard' } & ShownCommit;

/** A typed word decides for the commit that was on show when it was written. `request` is one that it names. */
export function typedDecision(
  { threads }: Slack,
  incoming: Incoming,
  type: ChangeAction['type'],
  request: string | undefined,
): ChangeAction | { type: 'say'; text: string } {
  const words = incoming.words.change;
  const thread = request ? threads.showingChangeOf(request) : threads.find(incoming);
  const shown = Object.entries(thread?.changes ?? {}).filter(
    ([, told]) => told.offer && (!request || told.request === request),
  );
  // One that was closed after the word was written may be the one that was meant.
  const wasOpen = shown.filter(([, { closedAt }]) => !closedAt || Date.parse(closedAt) > timeOfTs(incoming.ts));
  if (wasOpen.length > 1) return { type: 'say', text: words.which };
  const offer = (wasOpen[0] ?? shown.at(-1))?.[1].offer;
  if (!offer) return { type: 'say', text: words.none };
  if (Number(offer.ts) > Number(incoming.ts)) return { type: 'say', text: `⚠️ ${words.shownSince}` };
  return { type, branch: offer.branch, repo: offer.repo, commit: offer.commit };
}

/** Gives the reply. How the change ends is posted from its record, whoever ends it. */
export async function decideChange(
  slack: Slack,
  incoming: Incoming,
  session: Session,
  { type, branch, repo, commit }: ChangeAction,
): Promise<string> {
  const words = incoming.words.change;
  const showAgain = async (): Promise<void> => {
    for (const thread of slack.threads.all())
      for (const [name, { offer }] of Object.entries(thread.changes ?? {}))
        if (offer?.branch === branch && offer.repo === repo)
          await slack.threads.updateChange(thread, name, () => ({ problem: undefined }));
    slack.wake('changes');
  };
  try {
    const view = await session.call(type === 'merge' ? merge : discard, { id: branch, repo, commit });
    // Should the merge be called off, or blocked as it was before, the thread hears of that.
    await showAgain();
    if (type === 'discard') return '';
    if (view.state === 'merged') return words.alreadyMerged(targetText(view));
    return words.merging(commitText(view.commit), targetText(view));
  } catch (error) {
    if (!(error instanceof Refusal) || problemBehind(error).code !== 'refused.change-moved') throw error;
    await showAgain();
    return `⚠️ ${words.moved}`;
  }
}

/** The requests whose changes this thread has shown, and that are to be merged. A follow-up may have no part in them. */
export function mergingIn({ workplace, threads }: Slack, incoming: Incoming): string[] {
  const told = threads.find(incoming)?.changes ?? {};
  return openChanges(workplace.layout).flatMap((change) =>
    change.decision && told[fileNameOf(change)] ? change.request : [],
  );
}

/** Cancels a task, and calls off the merges of `others` too. It says what became of each, from the records. */
export async function cancelWithMerges(
  slack: Slack,
  { words }: Incoming,
  session: Session,
  task: string,
  others: string[],
): Promise<string> {
  const { layout } = slack.workplace;
  const requests = [...new Set([task, ...others])];
  const wasOver = (await taskNamed(slack, task))?.task.outcome !== undefined;
  const cancelling = !wasOver && `${words.cancelling}: ${(await session.call(cancel, { id: task })).title}`;
  let refusal: unknown;
  for (const id of wasOver ? requests : requests.slice(1)) {
    await session.call(cancel, { id }).catch((error: unknown) => {
      refusal ??= unlessRefusal(error) ?? error;
    });
  }
  const concerns = (change: Change): boolean =>
    (wasOver ? requests : others).some((id) => change.requests.includes(id));
  const heldBack = openChanges(layout).filter((one) => concerns(one) && !one.decision && one.withdrawn === one.tip);
  const merged = closedChanges(layout).filter((one) => concerns(one) && one.closed?.as === 'merged');
  const reply = paragraphs(
    cancelling,
    ...heldBack.map((change) => words.change.heldBack(targetOf(change))),
    ...merged.map((change) => `⚠️ ${words.change.alreadyMerged(targetOf(change))}`),
  );
  if (!reply && refusal) throw refusal;
  return reply;
}

/** For `status` about one request. */
export async function changeStatus({ workplace }: Slack, { words }: Incoming, request: string): Promise<string[]> {
  const standings = await standingsOf(workplace, openChangesOf(workplace.layout, parseRef(request)));
  return standings.flatMap((standing) => {
    const [{ change, state }, [problem]] = [standing, problemsOfChanges(workplace, [standing])];
    if (problem) return paragraphs(words.summaryOf(problem), inEnglish(problem).text);
    return state === 'merging' ? words.change.merging(commitText(change.tip), targetOf(change)) : [];
  });
}
