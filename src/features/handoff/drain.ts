// Draining: settle the receipts, and give each request that is ready its preflight.
import type { Workplace } from '../../engine/workplace.js';
import { STILL_FOR_MS } from '../../queue/stillness.js';
import { sleep } from '../../sys/clock.js';
import type { Handoff } from './assess.js';
import { checked, workToCheck } from './closing.js';
import { handoffsTo, type Lane, readLane } from './lane.js';
import { preflight, type Verdict } from './preflight/preflight.js';
import { asReceiver, type Change, type Receiver, receivingParty } from './receiver.js';
import { isBeingWritten, settle } from './settle.js';
import { inPreflightTurn } from './turns.js';

/** A preflight that keeps taking its process down with it is not tried for ever. */
const MOST_PREFLIGHTS = 3;

export type DrainOptions = {
  signal: AbortSignal;
  /** Asked before each preflight. */
  mayGoOn?(): boolean;
  onPreflight?(handoff: Handoff): void;
};

/** Drainers of one repository take turns, so each request is acted on once. */
export async function drain(workplace: Workplace, to: string, options: DrainOptions): Promise<void> {
  const { signal, mayGoOn = () => true } = options;
  const party = receivingParty(workplace, to);
  if (handoffsTo(readLane(workplace), to).some(isBeingWritten)) await sleep(STILL_FOR_MS, signal);
  const drainAll = async (): Promise<void> => {
    for (;;) {
      const begun = await asReceiver(workplace, to, (receiver) => begin(receiver, !signal.aborted && mayGoOn()));
      if (!begun) return;
      const { handoff, lane } = begun;
      options.onPreflight?.(handoff);
      const triesLeft = MOST_PREFLIGHTS - (handoff.receipt?.preflights_begun ?? 0);
      const work = workToCheck(party, handoff.receipt);
      const verdict: Verdict | undefined =
        triesLeft > 0
          ? await preflight(workplace, lane, handoff, { signal, isLastTry: triesLeft === 1, work })
          : { promotion: `Its preflight was cut short ${MOST_PREFLIGHTS} times.` };
      await asReceiver(workplace, to, (receiver) => end(receiver, handoff, verdict));
    }
  };
  await inPreflightTurn(workplace, to, drainAll, signal);
}

export function nextPreflight(lane: Lane, to: string): Handoff | undefined {
  return handoffsTo(lane, to).find(({ state, receipt }) => state === 'ready' && receipt);
}

async function begin(receiver: Receiver, mayBegin: boolean): Promise<{ handoff: Handoff; lane: Lane } | undefined> {
  await settle(receiver);
  const { lane, party } = receiver;
  const handoff = mayBegin ? nextPreflight(lane, party.name) : undefined;
  if (handoff) await receiver.write(handoff, { preflights_begun: (handoff.receipt?.preflights_begun ?? 0) + 1 });
  return handoff && { handoff, lane };
}

async function end(receiver: Receiver, begun: Handoff, verdict: Verdict | undefined): Promise<void> {
  const handoff = receiver.lane.handoffs.get(begun.address);
  if (!handoff?.receipt?.preflights_begun) return;
  // It may have been superseded or edited meanwhile, or its task run again, and then the verdict is about nothing.
  const isCurrent = handoff.state === 'ready' && handoff.receipt.task_succeeded === begun.receipt?.task_succeeded;
  const change = verdict && isCurrent ? await changeFor(receiver, handoff, verdict) : {};
  await receiver.write(handoff, { ...change, preflights_begun: undefined });
}

async function changeFor({ party }: Receiver, handoff: Handoff, verdict: Verdict): Promise<Change> {
  const work = workToCheck(party, handoff.receipt);
  if (work) {
    const reason = `Its task ${handoff.receipt?.task} succeeded, and the preflight now changes nothing.`;
    return { reason, ...(await checked(party, handoff, work, verdict)) };
  }
  const { promotion, evidence, diff } = verdict;
  if (!promotion)
    return { disposition: 'done', check: 'passed', reason: 'Its preflight passed, and changed nothing.', evidence };
  return {
    disposition: 'awaiting_approval',
    reason: promotion,
    promoted_to: 'substantive',
    promotion,
    evidence,
    diff,
  };
}
