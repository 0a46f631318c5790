// Which handoffs need a person, and telling them so.
import path from 'node:path';
import { markDelivered, notify, pendingNotices } from '../../engine/notices.js';
import type { Workplace } from '../../engine/workplace.js';
import { aboutFile, badFile, badSetting } from '../../org/patrol/files.js';
import { liveDaemons } from '../../queue/desks.js';
import { isTaskFile } from '../../queue/file-names.js';
import { MINUTE } from '../../sys/clock.js';
import { digest } from '../../sys/random.js';
import { list } from '../../sys/read.js';
import { defineProblem, type Problem } from '../../task/problem.js';
import type { Handoff } from './assess.js';
import { type HandoffGraph, isOpen } from './graph.js';
import { handoffFolderOf } from './paths.js';
import { writeTogether } from './receiver.js';
import { type HandoffRepo, limitsOf, whyNotDrainedHere } from './repos.js';

/** `elsewhere` says why this clone does not drain the repository. */
type ReceiverSettings = { elsewhere?: string; stall_after: number };

/** About the handoffs to `to`, or else about all of them and the settings. */
export function problemsOf(workplace: Workplace, { repos, handoffs }: HandoffGraph, to?: string): Problem[] {
  const { office, layout } = workplace;
  // While repos.yaml cannot be read, that is the one thing to put right.
  if (!office.reposFile.read().value) return [];
  const receiving = new Map<string, ReceiverSettings>(
    [...repos].map(([name, repo]) => [name, { elsewhere: whyNotDrainedHere(repo), ...limitsOf(office, repo) }]),
  );
  const isDown = handoffs.size > 0 && liveDaemons(layout).length === 0;
  const about = (handoff: Handoff): Problem | undefined => {
    const here = receiving.get(handoff.to);
    if (handoff.bad && (isOpen(handoff) || handoff.stats)) return unreadable(layout.root, handoff);
    if (repos.get(handoff.to)?.problem) return undefined;
    if (handoff.remedy && !here?.elsewhere) return needingPerson(handoff, here !== undefined);
    return here && isOpen(handoff) ? openTooLong(handoff, here, isDown) : undefined;
  };
  const own = [...handoffs.values()].filter((handoff) => to === undefined || handoff.to === to);
  const settings = to === undefined ? [...repos.values()].flatMap((repo) => badSettings(workplace, repo)) : [];
  const strays = [...repos.keys()]
    .filter((name) => to === undefined || name === to)
    .flatMap((name) => misplaced(layout.root, name));
  return [...settings, ...strays, ...own.flatMap((handoff) => about(handoff) ?? [])];
}

function badSettings({ office }: Workplace, { problem }: HandoffRepo): Problem[] {
  if (!problem) return [];
  const { path: file } = office.reposFile;
  const key = `handoff-settings.${office.reposFile.read().version}.${problem}`;
  return [badSetting({ file }, { shown: 'repos.yaml', cause: problem, remedy: 'correct repos.yaml' }, { key })];
}

/** Files that lie beside a queue, where no receiver looks. */
function misplaced(root: string, to: string): Problem[] {
  const cause = 'It is in no queue, so nobody will take it up.';
  const remedy = 'if it is a request, move it into queue/ beside it';
  const folder = path.join(handoffFolderOf(root), to);
  const files = list(folder).filter((file) => isTaskFile(file) && !/^readme\b/i.test(file));
  return files.map((file) => ({
    ...aboutFile(badFile, root, path.join(folder, file), cause, remedy),
    key: `handoff.${to}/${file}.misplaced`,
    tellAt: 0,
  }));
}

function unreadable(root: string, handoff: Handoff): Problem {
  const { file = '', problem = '' } = handoff.bad ?? {};
  return {
    ...aboutFile(badFile, root, file, problem, 'correct the file; it is taken up as soon as it is good'),
    key: keyOf(handoff, 'bad', `${handoff.stats?.mtimeMs} ${problem}`),
  };
}

type ProblemParams = { name: string; state: string; reason: string; remedy: string };

const needsApproval = defineProblem<ProblemParams>('handoff', {
  en: ({ name, reason, remedy }) => ({ text: `${name} needs approval. ${reason}`, remedy }),
  ja: '引き継ぎに対応が必要です。',
});

const blocked = defineProblem<ProblemParams>('handoff-blocked', {
  en: ({ name, state, reason, remedy }) => ({ text: `${name} is ${state}. ${reason}`, remedy }),
  ja: '引き継ぎが止まっています。',
});

const stillOpen = defineProblem<ProblemParams>('handoff-open', {
  en: ({ name, reason, remedy }) => ({ text: `${name} is still open. ${reason}`, remedy }),
  ja: '引き継ぎがまだ終わっていません。',
});

function needingPerson(handoff: Handoff, hasReceiver: boolean): Problem {
  const { address, state, reason, remedy = '', receipt } = handoff;
  // The key holds the receipt's time. Telling before the receipt is up to date would tell twice, under two keys.
  const isRecorded = receipt !== undefined && (receipt.reason === reason || !isOpen(handoff));
  const key = keyOf(handoff, state, `${handoff.hash} ${receipt?.updated} ${reason}`);
  const tellAt = isRecorded || !hasReceiver ? undefined : Date.now() + MINUTE;
  const make = state === 'awaiting_approval' ? needsApproval : blocked;
  return make({ address }, { name: nameOf(handoff), state, reason, remedy }, { key, tellAt });
}

/** Leaves out one that waits for another handoff, or has a task that a daemon follows: those are reported instead. */
function openTooLong(handoff: Handoff, receiver: ReceiverSettings, isDown: boolean): Problem | undefined {
  const { elsewhere, stall_after } = receiver;
  const { address, state, receipt, stats, to } = handoff;
  const isFollowed = receipt?.role && (!isDown || elsewhere);
  if (receipt && !handoff.remedy && (state === 'blocked' || isFollowed)) return undefined;
  const tellAt = Math.max(Date.parse(receipt?.updated ?? '') || 0, stats?.mtimeMs ?? 0) + stall_after;
  const isUntended = isDown && !elsewhere && (!receipt || (state === 'ready' && !receipt.preflights_begun));
  if (tellAt > Date.now() && !isUntended) return undefined;
  const isByHand = state === 'in_progress' && !receipt?.role;
  const step = isByHand ? `intray handoff done ${address}` : `intray up, or intray handoff drain ${to}`;
  const reason = receipt ? handoff.reason : 'Its receiver has not looked at it.';
  const remedy = elsewhere ? `${elsewhere}: commit and push, and see to it in the clone that drains it` : step;
  const key = keyOf(handoff, 'open', `${receipt?.updated}`);
  return stillOpen({ address }, { name: nameOf(handoff), state, reason, remedy }, { key, tellAt });
}

function keyOf({ address }: Handoff, what: string, occurrence: string): string {
  return `handoff.${address}.${what}.${digest(occurrence, 8)}`;
}

function nameOf({ request, id, to }: Handoff): string {
  return `The handoff "${request?.title ?? id}" (${request?.from} → ${to})`;
}

/** Tells a person of what is due, once. Notices that no longer hold, about handoffs to `to`, are withdrawn. */
export async function notifyDue(workplace: Workplace, problems: Problem[], to?: string): Promise<void> {
  const due = problems.filter(({ tellAt = 0 }) => tellAt <= Date.now());
  await writeTogether(due, (problem) => notify(workplace, problem));
  if (to === undefined) return;
  const current = new Set(problems.map(({ key }) => key));
  const stale = pendingNotices(workplace).filter(({ key }) => key.startsWith(`handoff.${to}/`) && !current.has(key));
  await markDelivered(workplace, stale);
}
