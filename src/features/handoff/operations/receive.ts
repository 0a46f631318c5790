// The operations that write receipts: drain, approve, reject, done and waive.
import * as v from 'valibot';
import type { Workplace } from '../../../engine/workplace.js';
import { operation, people, toggle, words } from '../../../ops/base/operation.js';
import { startHeartbeat } from '../../../queue/heartbeat.js';
import { Refusal } from '../../../sys/errors.js';
import type { Page } from '../../../sys/terminal.js';
import { approveHandoff, closeHandoff, rejectHandoff, waiveHandoff } from '../decisions.js';
import { drain } from '../drain.js';
import { findHandoff, handoffsTo, isOpen, readGraph } from '../graph.js';
import { callersRepo, checkoutOf } from '../origin.js';
import { isFinal } from '../receipt.js';
import { receivingRepo } from '../receiver.js';
import { type HandoffSummary, handoffId, printHandoffs, summaryOf } from './views.js';

export const handoffDrain = operation({
  name: 'handoff_drain',
  summary: "Look at a repository's open handoffs now: preflight the mechanical ones, and hold the rest for approval",
  input: v.strictObject({ repo: v.optional(words('the receiver (default: the repository that you are in)')) }),
  allowed: people,
  otherwise: 'The daemon drains by itself.',
  async run(context, { repo }): Promise<HandoffSummary[]> {
    const { workplace, signal, say } = context;
    const { name } = await callersRepo(context, repo, 'repo');
    const closed = handoffsTo(readGraph(workplace), name).filter(({ receipt }) => isFinal(receipt?.disposition));
    const closedBefore = new Set(closed.map(({ address }) => address));
    await withHeartbeat(workplace, () =>
      drain(workplace, name, { signal, onPreflight: ({ address }) => say(`Preflight of ${address}`) }),
    );
    return handoffsTo(readGraph(workplace), name)
      .filter(({ address }) => !closedBefore.has(address))
      .map(summaryOf);
  },
  cli: {
    args: ['repo'],
    examples: ['intray handoff drain analysis'],
    print: printHandoffs,
  },
});

export const handoffApprove = operation({
  name: 'handoff_approve',
  summary: "Approve a handoff, which makes it a task for the receiver's role",
  input: v.strictObject({
    id: handoffId,
    hash: v.optional(words('approve only if it still has this hash, from handoff show')),
    by_hand: toggle('make no task: you or your agent will do it, and close it with "handoff done"'),
  }),
  allowed: people,
  async run({ workplace, by }, { id, hash, by_hand }): Promise<HandoffSummary> {
    return summaryOf(await approveHandoff(workplace, id, { hash, byHand: by_hand }, by));
  },
  cli: {
    args: ['id'],
    examples: [
      'intray handoff approve analysis/library-3f2a9c1-skip-missing-values',
      'intray handoff approve 3f2a9c1 --by-hand',
    ],
    print: printDecided,
  },
});

export const handoffReject = operation({
  name: 'handoff_reject',
  summary: 'Turn down an open handoff, and cancel its task if it has one',
  input: v.strictObject({ id: handoffId, reason: v.optional(words('why, for the receipt')) }),
  allowed: people,
  async run({ workplace, by }, { id, reason }): Promise<HandoffSummary> {
    return summaryOf(await rejectHandoff(workplace, id, reason ?? `By ${by}.`, by));
  },
  cli: {
    args: ['id', 'reason'],
    examples: ['intray handoff reject 3f2a9c1 "We stay on 1.3 until the paper is out"'],
    print: printDecided,
  },
});

export const handoffDone = operation({
  name: 'handoff_done',
  summary: 'Close an approved handoff that you have carried out and committed. Its preflight must now change nothing',
  input: v.strictObject({ id: handoffId, note: v.optional(words('what was done and what changed, for the receipt')) }),
  allowed: people,
  otherwise: 'Your work is checked when your task ends.',
  async run({ workplace, by, signal, say }, { id, note }): Promise<HandoffSummary> {
    const found = findHandoff(readGraph(workplace), id);
    const directory = await checkoutOf(receivingRepo(workplace, found.to), process.cwd());
    say(`Checking the last commit in ${directory}`);
    const closing = { note: note ?? `By ${by}.`, directory, signal };
    const handoff = await withHeartbeat(workplace, () => closeHandoff(workplace, found, closing, by));
    if (!isOpen(handoff)) return summaryOf(handoff);
    const { address, reason, remedy } = handoff;
    throw new Refusal(`${address} is blocked. ${reason}\nThe evidence: intray handoff show ${address}\n→ ${remedy}`);
  },
  cli: {
    args: ['id', 'note'],
    examples: ['intray handoff done 3f2a9c1 "Reran; the mean moved from 4.1 to 4.3, and Table 2 is updated"'],
    print: printDecided,
  },
});

export const handoffWaive = operation({
  name: 'handoff_waive',
  summary: 'Close a handoff as done although its closing check failed. Only a person may',
  input: v.strictObject({
    id: handoffId,
    reason: words('why it is done all the same, for the receipt'),
    hash: v.optional(words('waive only if it still has this hash, from handoff show')),
  }),
  // Whoever calls an MCP tool is a model, even in a person's own session.
  allowed: (actor) => actor.kind === 'person' && actor.via !== 'mcp',
  otherwise: 'Only a person can waive a check.',
  async run({ workplace, by }, { id, reason, hash }): Promise<HandoffSummary> {
    return summaryOf(await waiveHandoff(workplace, id, { reason, hash }, by));
  },
  cli: {
    args: ['id', 'reason'],
    examples: ['intray handoff waive 3f2a9c1 "Only the date in the PDF differs"'],
    print: printDecided,
  },
});

/** A preflight takes long, and other machines take a silent desk for dead. A daemon's desk is beating already. */
async function withHeartbeat<T>(workplace: Workplace, action: () => Promise<T>): Promise<T> {
  const stop = await startHeartbeat(await workplace.queue.desk(), () => {}).catch(() => undefined);
  return action().finally(stop);
}

function printDecided({ id, state, reason, task }: HandoffSummary, page: Page): void {
  page.line(`${id}: ${state}. ${reason}${task && state === 'in_progress' ? ` (${task})` : ''}`);
}
