// What in the lane needs a person.
import path from 'node:path';
import type { Attention } from '../../engine/attention.js';
import type { Workplace } from '../../engine/workplace.js';
import { liveDaemons } from '../../queue/desks.js';
import { MINUTE, SECOND } from '../../sys/clock.js';
import { digest } from '../../sys/random.js';
import type { Handoff } from './assess.js';
import { isOpen, type Lane } from './lane.js';
import { misplacedIn } from './ledger.js';
import { limitsOf, type Party, whyNotDrainedHere } from './repos.js';

/** A file that is being saved is bad for a moment. */
const BAD_FOR_MS = 2 * SECOND;

type Receiving = { elsewhere?: string; stall_after: number };

/** About the handoffs to `to`, or else about all of them and the settings. */
export function attentionOf(workplace: Workplace, { parties, handoffs }: Lane, to?: string): Attention[] {
  const { office, layout } = workplace;
  // While repos.yaml cannot be read, that is the one thing to put right.
  if (!office.reposFile.read().value) return [];
  const receiving = new Map<string, Receiving>(
    [...parties].map(([name, party]) => [name, { elsewhere: whyNotDrainedHere(party), ...limitsOf(office, party) }]),
  );
  const isDown = handoffs.size > 0 && liveDaemons(layout).length === 0;
  const about = (handoff: Handoff): Attention | undefined => {
    const here = receiving.get(handoff.to);
    if (handoff.bad && (isOpen(handoff) || handoff.stats)) return badFile(layout.root, handoff);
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

function badSettings({ office }: Workplace, { problem }: Party): Attention[] {
  const { path: file } = office.reposFile;
  const key = `handoff-settings.${office.reposFile.read().version}.${problem}`;
  return problem ? [{ kind: 'settings', key, file, text: `repos.yaml: ${problem}`, remedy: 'correct repos.yaml' }] : [];
}

function misplaced(root: string, to: string): Attention[] {
  return misplacedIn(root, to).map((file) => ({
    kind: 'bad-file',
    key: `handoff.${to}/${path.basename(file)}.misplaced`,
    file,
    text: `${path.relative(root, file)}: It is in no queue, so nobody will take it up.`,
    remedy: 'if it is a request, move it into queue/ beside it',
  }));
}

function badFile(root: string, handoff: Handoff): Attention {
  const { file = '', problem } = handoff.bad ?? {};
  return {
    kind: 'bad-file',
    key: keyOf(handoff, 'bad', `${handoff.stats?.mtimeMs} ${problem}`),
    file,
    text: `${path.relative(root, file)}: ${problem}`,
    remedy: 'correct the file; it is taken up as soon as it is good',
    tellAt: (handoff.stats?.mtimeMs ?? 0) + BAD_FOR_MS,
  };
}

function needingPerson(handoff: Handoff, hasReceiver: boolean): Attention {
  const { address, state, reason, remedy = '', receipt } = handoff;
  const asks = state === 'awaiting_approval';
  const verdict = asks ? 'needs approval' : `is ${state}`;
  // The receipt's time names the occurrence, so it is told only once its receiver has written that.
  const isRecorded = receipt !== undefined && (receipt.reason === reason || !isOpen(handoff));
  return {
    kind: asks ? 'handoff' : 'handoff-blocked',
    key: keyOf(handoff, state, `${handoff.hash} ${receipt?.updated} ${reason}`),
    task: address,
    text: `${nameOf(handoff)} ${verdict}. ${reason}`,
    remedy,
    tellAt: isRecorded || !hasReceiver ? undefined : Date.now() + MINUTE,
  };
}

/** One that waits for another, or has a task that a daemon follows, is reported through that. */
function lyingOpen(handoff: Handoff, { elsewhere, stall_after }: Receiving, isDown: boolean): Attention | undefined {
  const { address, state, receipt, to } = handoff;
  const isFollowed = receipt?.role && (!isDown || elsewhere);
  if (receipt && !handoff.remedy && (state === 'blocked' || isFollowed)) return undefined;
  const tellAt = sinceOf(handoff) + stall_after;
  const isUntended = isDown && !elsewhere && (!receipt || (state === 'ready' && !receipt.preflights_begun));
  if (tellAt > Date.now() && !isUntended) return undefined;
  const isByHand = state === 'in_progress' && !receipt?.role;
  const step = isByHand ? `intray handoff done ${address}` : `intray up, or intray handoff drain ${to}`;
  return {
    kind: 'handoff-open',
    key: keyOf(handoff, 'open', `${receipt?.updated}`),
    task: address,
    text: `${nameOf(handoff)} is still open. ${receipt ? handoff.reason : 'Its receiver has not looked at it.'}`,
    remedy: elsewhere ? `${elsewhere}: commit and push, and see to it in the clone that drains it` : step,
    tellAt,
  };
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
