// Tells a thread where its change stands. It goes by the change's record, so it makes no difference which front door
// decided, or whether Slack was connected then.

import path from 'node:path';
import { unlessRefusal } from '../../../changes/joining/handwork.js';
import { cannotMerge, problemsOfChanges } from '../../../changes/problems.js';
import { type Change, closedOf, fileNameOf, latestChange, openChanges } from '../../../changes/record.js';
import { type Standing, standingOf } from '../../../changes/standing.js';
import { viewOf } from '../../../ops/base/change-view.js';
import { Session } from '../../../ops/base/session.js';
import { type ChangeDiff, diff } from '../../../ops/changes.js';
import { type Locator, locator } from '../../../queue/locate.js';
import { list, readJson, stat, versionOf } from '../../../sys/read.js';
import type { Slack } from '../context.js';
import type { LoopStep } from '../loop.js';
import { endingText, offerText, sentBackText } from '../text/change-text.js';
import { phrases } from '../text/phrases.js';
import { nameOf, type PostedChange, type ShownCommit, type ThreadId } from '../threads.js';
import { placeOf } from './change-place.js';
import { buttonsOf, post, removeButtons } from './post.js';

export function changeSteps(): (slack: Slack) => LoopStep[] {
  /** The version of each closed record that has nothing left to tell, so that it is not read again. */
  const settled = new Map<string, string>();
  return (slack) => {
    const { layout, queue } = slack.workplace;
    const locate = locator(queue);
    const open = openChanges(layout)
      .filter(({ hasWork }) => hasWork)
      .map((change) => ({ key: fileNameOf(change), run: async () => void (await tell(slack, change, locate)) }));
    const closed = list(closedOf(layout)).flatMap((name) => {
      const file = path.join(closedOf(layout), name);
      const stats = stat(file);
      if (!stats || settled.get(name) === versionOf(stats)) return [];
      const run = async (): Promise<void> => {
        const change = readJson<Change>(file);
        if (!change?.closed || (await tell(slack, change, locate))) settled.set(name, versionOf(stats));
      };
      return { key: `closed/${name}`, run };
    });
    return [...closed, ...open];
  };
}

/** False if there is more to tell once the request's report is out. */
async function tell(slack: Slack, listed: Change, locate: Locator): Promise<boolean> {
  const { workplace, threads } = slack;
  const { to, awaitsReport } = await placeOf(slack, listed);
  // This is read before the record: a press forgets what was shown only after it has recorded its decision.
  const told = to && threads.find(to)?.changes?.[fileNameOf(listed)];
  const change = listed.closed ? listed : latestChange(workplace.layout, listed);
  if (!change || change.closed !== listed.closed) return true;
  const words = phrases[threads.languageOf(to)];

  if (change.closed) {
    if (told?.closedAt === change.closed.at) return true;
    if (awaitsReport) return false;
    if (!to) return true;
    await withdrawOffer(slack, to, change);
    await say(slack, to, change, endingText(change, words), { closedAt: change.closed.at });
    return true;
  }

  const standing = await standingOf(workplace, change, locate);
  const isDecidable = ['ready', 'merging', 'blocked'].includes(standing.state);
  if (to && (!isDecidable || told?.offer?.commit !== change.tip)) await withdrawOffer(slack, to, change);
  if (to && change.timesSentBack && change.timesSentBack !== told?.timesSentBack)
    await say(slack, to, change, sentBackText(change, words), {});
  const [problem] = problemsOfChanges(workplace, [standing]);
  if (!problem || problem.key === told?.problem || (problem.tellAt ?? 0) > Date.now() || awaitsReport) return false;

  const view = await withDiffstat(slack, standing);
  // It has moved on meanwhile, and its record's change wakes this again.
  if (view.commit !== change.tip || view.state !== standing.state) return false;
  const text = offerText(view, cannotMerge.matches(problem) ? problem.params.cause : undefined, words);
  const shown = { branch: change.branch, repo: change.repos[0] ?? '', commit: change.tip ?? '' };
  if (to) await withdrawOffer(slack, to, change);
  await say(slack, to, change, text, { problem: problem.key }, shown);
  return false;
}

/** The machine that talks to Slack may not have the repository. */
function withDiffstat({ workplace, features }: Slack, standing: Standing): Promise<ChangeDiff> {
  const session = new Session({ workplace, features, via: 'slack', actor: { kind: 'person', via: 'slack' } });
  const { branch, repos } = standing.change;
  return session
    .call(diff, { id: branch, repo: repos[0], stat: true })
    .catch((error: unknown) => unlessRefusal(error) ?? { ...viewOf(workplace, standing), diff: '' });
}

/** Takes the buttons off the last message that has them. A typed `merge` still means that message's commit. */
async function withdrawOffer(slack: Slack, to: ThreadId, change: Change): Promise<void> {
  const name = fileNameOf(change);
  const { text, ...offer } = slack.threads.find(to)?.changes?.[name]?.offer ?? { text: undefined };
  if (text === undefined || !('ts' in offer)) return;
  await removeButtons(slack, offer.channel, offer.ts, text);
  await slack.threads.updateChange(to, name, () => ({ offer, problem: undefined }));
}

/** Posts, and records `news` as told. With `shown`, the message has buttons. */
async function say(
  slack: Slack,
  to: ThreadId | undefined,
  change: Change,
  text: string,
  news: Partial<PostedChange>,
  shown?: ShownCommit,
): Promise<void> {
  const { threads } = slack;
  const { request, timesSentBack } = change;
  const [name, language] = [fileNameOf(change), threads.languageOf(to)];
  const posts = (to && threads.find(to)?.changes?.[name]?.posts) ?? 0;
  const { merge, discard } = phrases[language].change;
  const key = `change.${name}.${posts}.${news.problem ?? news.closedAt ?? timesSentBack}`;
  const buttons = shown && buttonsOf({ merge, discard }, shown);
  await post(slack, { key, to, language, text, buttons }, async (posted) => {
    const offered = shown && { offer: { ...shown, channel: posted.channel, ts: posted.ts, text }, closedAt: undefined };
    // Its own thread must know of what went to the default channel, or it would still be owed there.
    for (const place of to && nameOf(to) !== nameOf(posted) ? [posted, to] : [posted])
      await threads.updateChange(place, name, () => ({
        request,
        posts: posts + 1,
        timesSentBack,
        ...news,
        ...offered,
      }));
    if (to) return;
    await threads.update(posted, () => ({ request, unread: posted.wasFound }));
    if (posted.wasFound) slack.wake('catch-up');
  });
}
