// What in the lane needs a person.

import path from 'node:path';
import type { Workplace } from '../../engine/workplace.js';
import { aboutFile, badFile, badSetting } from '../../org/patrol/files.js';
import { liveDaemons } from '../../queue/desks.js';
import { MINUTE } from '../../sys/clock.js';
import { digest } from '../../sys/random.js';
import { defineProblem, type Problem } from '../../task/problem.js';
import type { Handoff } from './assess.js';
import { isOpen, type Lane } from './lane.js';
import { misplacedIn } from './ledger.js';
import { limitsOf, type Party, whyNotDrainedHere } from './repos.js';

type Receiving = { elsewhere?: string; stall_after: number };

/** About the handoffs to `to`, or else about all of them and the settings. */
export function attentionOf(workplace: Workplace, { parties, handoffs }: Lane, to?: string): Problem[] {
  const { office, layout } = workplace;
  // While repos.yaml cannot be read, that is the one thing to put right.
  if (!office.reposFile.read().value) return [];
  const receiving = new Map<string, Receiving>(
    [...parties].map(([name, party]) => [name, { elsewhere: whyNotDrainedHere(party), ...limitsOf(office, party) }]),
  );
  const isDown = handoffs.size > 0 && liveDaemons(layout).length === 0;
  const about = (handoff: Handoff): Problem | undefined => {
    const here = receiving.get(handoff.to);
    if (handoff.bad && (isOpen(handoff) || handoff.stats)) return unreadable(layout.root, handoff);
    if (parties.get(handoff.to)?.problem) return undefined;
    if (handoff.remedy && !here?.elsewhere) return needingPerson(handoff, here !== undefined);
    return here && isOpen(handoff) ? lyingOpen(handoff, here, isDown) : undefined;
  };
  const own = [...handoffs.values()].filter((handoff) => to === undefined || handoff.to === to);
  const settings = to === undefined ? [...parties.values()].flatMap((party) => badSettings(workplace, party)) : [];
  const strays = [...parties.keys()]
    .filter((name) => to === undefined || name === to)
    .flatMap((name) => misplaced(layout.root, name));
  return [...settings, ...strays, ...own.flatMap((handoff) => about(handoff) ?? [])];
}

function badSettings({ office }: Workplace, { problem }: Party): Problem[] {
  const { path: file } = office.reposFile;
  const key = `handoff-settings.${office.reposFile.read().version}.${problem}`;
  return problem
    ? [badSetting({ file }, { shown: 'repos.yaml', cause: problem, remedy: 'correct repos.yaml' }, { key })]
    : [];
}

function misplaced(root: string, to: string): Problem[] {
  const cause = 'It is in no queue, so nobody will take it up.';
  const remedy = 'if it is a request, move it into queue/ beside it';
  return misplacedIn(root, to).map((file) => ({
    ...aboutFile(badFile, root, file, cause, remedy),
    key: `handoff.${to}/${path.basename(file)}.misplaced`,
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

type Standing = { name: string; state: string; reason: string; remedy: string };

const needsApproval = defineProblem<Standing>('handoff', {
  en: ({ name, reason, remedy }) => ({ text: `${name} needs approval. ${reason}`, remedy }),
  ja: '引き継ぎに対応が必要です。',
});

const blocked = defineProblem<Standing>('handoff-blocked', {
  en: ({ name, state, reason, remedy }) => ({ text: `${name} is ${state}. ${reason}`, remedy }),
  ja: '引き継ぎが止まっています。',
});

const stillOpen = defineProblem<Standing>('handoff-open', {
  en: ({ name, reason, remedy }) => ({ text: `${name} is still open. ${reason}`, remedy }),
  ja: '引き継ぎがまだ終わっていません。',
});

function needingPerson(handoff: Handoff, hasReceiver: boolean): Problem {
  const { address, state, reason, remedy = '', receipt } = handoff;
  // The receipt's time names the occurrence, so it is told only once its receiver has written that.
  const isRecorded = receipt !== undefined && (receipt.reason === reason || !isOpen(handoff));
  const key = keyOf(handoff, state, `${handoff.hash} ${receipt?.updated} ${reason}`);
  const tellAt = isRecorded || !hasReceiver ? undefined : Date.now() + MINUTE;
  const make = state === 'awaiting_approval' ? needsApproval : blocked;
  return make({ address }, { name: nameOf(handoff), state, reason, remedy }, { key, tellAt });
}

/** One that waits for another, or has a task that a daemon follows, is reported through that. */
function lyingOpen(handoff: Handoff, { elsewhere, stall_after }: Receiving, isDown: boolean): Problem | undefined {
  const { address, state, receipt, to } = handoff;
  const isFollowed = receipt?.role && (!isDown || elsewhere);
  if (receipt && !handoff.remedy && (state === 'blocked' || isFollowed)) return undefined;
  const tellAt = sinceOf(handoff) + stall_after;
  const isUntended = isDown && !elsewhere && (!receipt || (state === 'ready' && !receipt.preflights_begun));
  if (tellAt > Date.now() && !isUntended) return undefined;
  const isByHand = state === 'in_progress' && !receipt?.role;
  const step = isByHand ? `intray handoff done ${address}` : `intray up, or intray handoff drain ${to}`;
  const reason = receipt ? handoff.reason : 'Its receiver has not looked at it.';
  const remedy = elsewhere ? `${elsewhere}: commit and push, and see to it in the clone that drains it` : step;
  const key = keyOf(handoff, 'open', `${receipt?.updated}`);
  return stillOpen({ address }, { name: nameOf(handoff), state, reason, remedy }, { key, tellAt });
}

function sinceOf({ receipt, stats }: Handoff): number {
  return Math.max(Date.parse(receipt?.updated ?? '') || 0, stats?.mtimeMs ?? 0);
}

function keyOf({ address }: Handoff, what: string, occurrence: string): string {
  return `handoff.${address}.${what}.${digest(occurrence, 8)}`;
}

function nameOf({ request, id, to }: Handoff): string {
  return `The handoff "${request?.title ?? id}" (${request?.from} → ${to})`;
}
