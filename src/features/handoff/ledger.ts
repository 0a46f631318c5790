// Reads every request and receipt. A bad file is a value here, so that it hurts only itself.

import type { Workplace } from '../../engine/workplace.js';
import { isTaskFile, isTemporaryFile } from '../../queue/file-names.js';
import { list } from '../../sys/read.js';
import { addressOf, laneOf, type Name, queueOf, receiptsOf } from './address.js';
import { isJunk } from './junk.js';
import { type FileTimes, Readings } from './readings.js';
import { parseReceipt, type Receipt } from './receipt.js';
import { parseRequest, type Request } from './request.js';

export type Item = Name & {
  address: string;
  file: string;
  receiptFile: string;
  /** Of the request. Absent, like `request`, when only a receipt is left. */
  stats?: FileTimes;
  hash?: string;
  request?: Request;
  receipt?: Receipt;
  bad?: { file: string; problem: string };
};

const readingsOf = new WeakMap<Workplace, Readings>();

function receiversOf(root: string): string[] {
  return list(laneOf(root)).filter((name) => !name.startsWith('.'));
}

/** Those in which a request or a receipt may arrive. */
export function foldersOf(root: string): string[] {
  return receiversOf(root).flatMap((to) => [`${laneOf(root)}/${to}`, queueOf(root, to), receiptsOf(root, to)]);
}

/** Files that lie beside a queue, where no receiver looks. */
export function misplacedIn(root: string, to: string): string[] {
  const folder = `${laneOf(root)}/${to}`;
  return list(folder)
    .filter((file) => isTaskFile(file) && !/^readme\b/i.test(file))
    .map((file) => `${folder}/${file}`);
}

export function readLedger(workplace: Workplace, receivers: string[] = receiversOf(workplace.layout.root)): Item[] {
  const readings = readingsOf.get(workplace) ?? new Readings(workplace.layout);
  readingsOf.set(workplace, readings);
  const items = receivers.flatMap((to) => itemsTo(workplace.layout.root, to, readings));
  readings.save();
  return items;
}

function itemsTo(root: string, to: string, readings: Readings): Item[] {
  const [queue, receipts] = [queueOf(root, to), receiptsOf(root, to)];
  const [requested, received] = [filesById(queue), filesById(receipts)];
  return [...new Set([...requested.keys(), ...received.keys()])].sort().flatMap((id): Item[] => {
    const file = requested.get(id) ?? `${queue}/${id}.md`;
    const receiptFile = received.get(id) ?? `${receipts}/${id}.md`;
    const sent = readings.read(file, (content) => parseRequest(content, { to, id }));
    const answer = received.has(id) ? readings.read(receiptFile, parseReceipt) : undefined;
    if (!sent && !answer) return [];
    const problem = sent ? sent.problem : 'Its request is gone. Restore it from git, or delete its receipt.';
    const bad = answer?.problem
      ? { file: receiptFile, problem: answer.problem }
      : problem
        ? { file, problem }
        : undefined;
    const [address, request, receipt] = [addressOf({ to, id }), sent?.value, answer?.value];
    return [{ to, id, address, file, receiptFile, stats: sent, hash: sent?.hash, request, receipt, bad }];
  });
}

/** A request saved under another extension is listed too, so that it is reported. */
function filesById(directory: string): Map<string, string> {
  const files = list(directory).filter((file) => isTaskFile(file) || !(isTemporaryFile(file) || isJunk(file)));
  return new Map(files.map((file) => [file.replace(/\.md$/i, '').normalize('NFC'), `${directory}/${file}`]));
}
