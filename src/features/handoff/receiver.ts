// The one writer of a repository's receipts.

import { record } from '../../engine/events.js';
import { recover } from '../../engine/recover.js';
import type { Workplace } from '../../engine/workplace.js';
import { DeskLost } from '../../queue/desk.js';
import { DeskMonitor } from '../../queue/desks.js';
import { waitForLease } from '../../queue/lease.js';
import { writeRecord } from '../../queue/records.js';
import { Refusal } from '../../sys/errors.js';
import type { Handoff } from './assess.js';
import { type HandoffGraph, readGraph } from './graph.js';
import { formatReceipt, type Receipt, type ReceiptChange, reasonFrom } from './receipt.js';
import { type HandoffRepo, repoNamed, whyNotDrainedHere } from './repos.js';

/** The right to write one repository's receipts, while `asReceiver` holds its lease. */
export type Receiver = {
  workplace: Workplace;
  repo: HandoffRepo;
  /** As it stood when the lease was taken, or at the last `refresh`. */
  graph: HandoffGraph;
  refresh(): void;
  /** Lays `change` over the receipt that `handoff` was read with. */
  write(handoff: Handoff, change: ReceiptChange, by?: string): Promise<void>;
};

/** Runs `action` with the sole right to write the receipts of `to`. Keep it brief: a person's command waits for it. */
export async function asReceiver<T>(
  workplace: Workplace,
  to: string,
  action: (receiver: Receiver) => Promise<T>,
): Promise<T> {
  const repo = receivingRepo(workplace, to);
  return withHandoffLease(workplace, `receipts.${to}`, async () => {
    const desk = await workplace.queue.desk();
    const receiver: Receiver = {
      workplace,
      repo,
      graph: readGraph(workplace),
      refresh() {
        receiver.graph = readGraph(workplace);
      },
      async write(handoff, change, by = 'intray') {
        if (!desk.isOpen) throw new DeskLost();
        await writeReceipt(workplace, handoff, change, by);
      },
    };
    return action(receiver);
  });
}

export function receivingRepo({ office }: Workplace, to: string): HandoffRepo {
  const repo = repoNamed(office, to);
  const elsewhere = whyNotDrainedHere(repo);
  if (elsewhere) throw new Refusal(`${elsewhere}. Only the clone that drains a repository writes its receipts.`);
  return repo;
}

async function writeReceipt(workplace: Workplace, handoff: Handoff, change: ReceiptChange, by: string): Promise<void> {
  const before = handoff.receipt;
  const receipt: Receipt = {
    disposition: 'in_progress',
    check: 'owed',
    ...before,
    request_hash: before?.request_hash ?? handoff.hash,
    ...change,
    updated: new Date().toISOString(),
  };
  receipt.reason &&= reasonFrom(receipt.reason);
  await writeRecord(workplace.queue, handoff.receiptFile, formatReceipt(handoff.id, receipt));
  if (receipt.disposition === before?.disposition) return;
  const detail = `${receipt.disposition}: ${receipt.reason}`;
  record(workplace, { type: 'handoff', by, task: handoff.address, title: handoff.request?.title, detail });
}

/** Runs `action` while no other caller in any process has the lease `name`. */
export async function withHandoffLease<T>(
  workplace: Workplace,
  name: string,
  action: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  // The holder may have died, and with no daemon up nobody else would free its lease.
  const monitor = new DeskMonitor(workplace.layout);
  const lease = await waitForLease(workplace.queue, `handoff.${name}`, signal, () => recover(workplace, monitor));
  if (!lease) throw new Refusal('It was stopped while it waited for its turn.');
  return action().finally(lease.release);
}

/** A repository has one folder for its throwaway copy, so its preflights run one at a time. */
export const preflightLeaseOf = (to: string): string => `preflights.${to}`;

const WRITES_AT_ONCE = 32;

/** Files that are written at the same time share a sync of their folder. */
export async function writeTogether<T>(items: T[], write: (item: T) => Promise<unknown>): Promise<void> {
  for (let start = 0; start < items.length; start += WRITES_AT_ONCE) {
    await Promise.all(items.slice(start, start + WRITES_AT_ONCE).map(write));
  }
}
