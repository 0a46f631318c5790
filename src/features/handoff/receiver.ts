// The one writer of a repository's receipts.
import { record } from '../../engine/events.js';
import type { Workplace } from '../../engine/workplace.js';
import { DeskLost } from '../../queue/desk.js';
import { writeRecord } from '../../queue/records.js';
import { Refusal } from '../../sys/errors.js';
import type { Handoff } from './assess.js';
import { type Lane, readLane, rereadLane } from './lane.js';
import { formatReceipt, type Receipt, reasonFrom } from './receipt.js';
import { type Party, partyNamed, whyNotDrainedHere } from './repos.js';
import { inTurn } from './turns.js';

export type Change = Partial<Receipt>;

export type Receiver = {
  workplace: Workplace;
  party: Party;
  /** As it stood when the turn began. `refresh` rereads this receiver's part. */
  lane: Lane;
  refresh(): void;
  /** Lays `change` over the receipt that `handoff` was read with. */
  write(handoff: Handoff, change: Change, by?: string): Promise<void>;
};

/** Runs `action` with the sole right to write the receipts of `to`. Keep it brief: a person's command waits for it. */
export async function asReceiver<T>(
  workplace: Workplace,
  to: string,
  action: (receiver: Receiver) => Promise<T>,
): Promise<T> {
  const party = receivingParty(workplace, to);
  return inTurn(workplace, `receipts.${to}`, async () => {
    const desk = await workplace.queue.desk();
    const receiver: Receiver = {
      workplace,
      party,
      lane: readLane(workplace),
      refresh() {
        receiver.lane = rereadLane(workplace, receiver.lane, to);
      },
      async write(handoff, change, by = 'intray') {
        if (!desk.isOpen) throw new DeskLost();
        await writeReceipt(workplace, handoff, change, by);
      },
    };
    return action(receiver);
  });
}

export function receivingParty({ office }: Workplace, to: string): Party {
  const party = partyNamed(office, to);
  const elsewhere = whyNotDrainedHere(party);
  if (elsewhere) throw new Refusal(`${elsewhere}. Only the clone that drains a repository writes its receipts.`);
  return party;
}

async function writeReceipt(workplace: Workplace, handoff: Handoff, change: Change, by: string): Promise<void> {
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
