// Draining a repository: run each preflight that is due, and put what it found into the receipt.

import path from 'node:path';
import type { Workplace } from '../../engine/workplace.js';
import { STILL_FOR_MS } from '../../queue/entry.js';
import { sleep } from '../../sys/clock.js';
import type { Handoff } from './assess.js';
import { type HandoffGraph, handoffsTo, readGraph } from './graph.js';
import { firstFew, type PreflightResult, preflight } from './preflight/preflight.js';
import { type Receipt, type ReceiptChange, reasonFrom, withSection } from './receipt.js';
import { asReceiver, preflightLeaseOf, type Receiver, receivingRepo, withHandoffLease } from './receiver.js';
import type { HandoffRepo } from './repos.js';
import { isBeingWritten, updateReceipts } from './update-receipts.js';
import { type FinishedWork, uncommittedIn, workLeftIn } from './work.js';

/** A preflight that keeps taking its process down with it is not tried for ever. */
const MOST_PREFLIGHTS = 3;

type BegunPreflight = { handoff: Handoff; graph: HandoffGraph };

type DrainOptions = {
  signal: AbortSignal;
  /** Asked before each preflight. */
  mayGoOn?(): boolean;
  onPreflight?(handoff: Handoff): void;
};

/** Drainers of one repository take turns, so each request is acted on once. */
export async function drain(workplace: Workplace, to: string, options: DrainOptions): Promise<void> {
  const { signal, mayGoOn = () => true } = options;
  const repo = receivingRepo(workplace, to);
  if (handoffsTo(readGraph(workplace), to).some(isBeingWritten)) await sleep(STILL_FOR_MS, signal);
  const drainAll = async (): Promise<void> => {
    for (;;) {
      const begun = await asReceiver(workplace, to, (receiver) => begin(receiver, !signal.aborted && mayGoOn()));
      if (!begun) return;
      const { handoff, graph } = begun;
      options.onPreflight?.(handoff);
      const triesLeft = MOST_PREFLIGHTS - (handoff.receipt?.preflights_begun ?? 0);
      const work = workToCheck(repo, handoff.receipt);
      const result =
        triesLeft > 0
          ? await preflight({ workplace, graph, handoff, work }, signal, triesLeft === 1)
          : { promotion: `Its preflight was cut short ${MOST_PREFLIGHTS} times.` };
      await asReceiver(workplace, to, (receiver) => end(receiver, handoff, result));
    }
  };
  await withHandoffLease(workplace, preflightLeaseOf(to), drainAll, signal);
}

export function nextPreflight(graph: HandoffGraph, to: string): Handoff | undefined {
  return handoffsTo(graph, to).find(({ state, receipt }) => state === 'ready' && receipt);
}

/** The receipt counts a preflight before it runs, so that one which a crash cuts short counts too. */
async function begin(receiver: Receiver, mayBegin: boolean): Promise<BegunPreflight | undefined> {
  await updateReceipts(receiver);
  const { graph, repo } = receiver;
  const handoff = mayBegin ? nextPreflight(graph, repo.name) : undefined;
  if (handoff) await receiver.write(handoff, { preflights_begun: (handoff.receipt?.preflights_begun ?? 0) + 1 });
  return handoff && { handoff, graph };
}

async function end(receiver: Receiver, begun: Handoff, result: PreflightResult | undefined): Promise<void> {
  const handoff = receiver.graph.handoffs.get(begun.address);
  if (!handoff?.receipt?.preflights_begun) return;
  // It may have been superseded or edited meanwhile, or its task run again, and then the result is out of date.
  const isCurrent = handoff.state === 'ready' && handoff.receipt.task_succeeded === begun.receipt?.task_succeeded;
  const change = result && isCurrent ? await changeFor(receiver, handoff, result) : {};
  await receiver.write(handoff, { ...change, preflights_begun: undefined });
}

async function changeFor({ repo }: Receiver, handoff: Handoff, result: PreflightResult): Promise<ReceiptChange> {
  const work = workToCheck(repo, handoff.receipt);
  if (work) {
    const reason = `Its task ${handoff.receipt?.task} succeeded, and the preflight now changes nothing.`;
    return { reason, ...(await closingChange(repo, handoff, work, result)) };
  }
  const { promotion, evidence, diff } = result;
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

/** The work of a task that has succeeded, while it is still to be checked. */
function workToCheck(repo: HandoffRepo, receipt: Receipt | undefined): FinishedWork | undefined {
  if (receipt?.check !== 'due') return undefined;
  const { left_in, commit, branch } = receipt;
  return { directory: left_in ?? repo.path, isSetAside: left_in !== undefined, commit, branch };
}

/** An approved handoff is done once a preflight of its `work` changes nothing. Then the caller gives the reason. */
export async function closingChange(
  repo: HandoffRepo,
  handoff: Handoff,
  work: FinishedWork,
  result: PreflightResult,
): Promise<ReceiptChange> {
  const { receipt } = handoff;
  const common = { commit: work.commit, evidence: withSection(receipt?.evidence, 'Closing check', result.evidence) };
  if (!result.promotion) {
    const left = await workLeftIn(work, repo);
    return { ...common, ...left, branch: work.branch, disposition: 'done', check: 'passed', check_problem: undefined };
  }
  // intray itself puts working copies of requests in plan_dir.
  const plans = repo.plan_dir && path.join(repo.plan_dir, '/');
  const loose = (await uncommittedIn(work)).filter((file) => !plans || !file.startsWith(plans));
  const sentences = [
    work.commit && `At ${work.commit.slice(0, 10)}:`,
    result.promotion,
    loose.length > 0 && `Not committed in ${work.directory}: ${firstFew(loose)}.`,
  ];
  const reason = reasonFrom(sentences.filter(Boolean).join(' '));
  const diff = result.diff ?? receipt?.diff;
  return { ...common, disposition: 'blocked', reason, check: 'failed', check_problem: reason, diff };
}
