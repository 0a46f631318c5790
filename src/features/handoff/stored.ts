// Reads every request and receipt. A bad file is a value here, so that it hurts only itself.
import type { Stats } from 'node:fs';
import path from 'node:path';
import type { Workplace } from '../../engine/workplace.js';
import { isConflictCopy, isTaskFile, isTemporaryFile } from '../../queue/file-names.js';
import { BadFile, hasCode, messageOf, NOT_ALLOWED } from '../../sys/errors.js';
import { FileCache } from '../../sys/file-cache.js';
import { list, readBytes } from '../../sys/read.js';
import { decodeText } from '../../task/format/document.js';
import { addressOf, type HandoffName, isJunk, queueOf, receiptsOf, receiversIn } from './paths.js';
import { parseReceipt, type Receipt } from './receipt.js';
import { type HandoffRequest, hashOf, MAX_REQUEST_BYTES, parseRequest, requestTooLarge } from './request.js';

/** What a request's file and its receipt's file hold. */
export type StoredHandoff = HandoffName & {
  address: string;
  file: string;
  receiptFile: string;
  /** Of the request. Absent, like `request`, when only a receipt is left. */
  stats?: Stats;
  hash?: string;
  request?: HandoffRequest;
  receipt?: Receipt;
  bad?: { file: string; problem: string };
};

type ParsedFile<T> = { stats: Stats; value?: T; hash?: string; problem?: string };
type Caches = { requests: FileCache<ParsedFile<HandoffRequest>>; receipts: FileCache<ParsedFile<Receipt>> };

/** Closed handoffs pile up for good, and a daemon reads them all at every change. */
const cachesOf = new WeakMap<Workplace, Caches>();

/** A read that failed may work next time. */
const isGood = ({ problem }: ParsedFile<unknown>): boolean => problem === undefined;

export function readStored(workplace: Workplace): StoredHandoff[] {
  const { root } = workplace.layout;
  const caches: Caches = cachesOf.get(workplace) ?? {
    requests: new FileCache<ParsedFile<HandoffRequest>>(isGood),
    receipts: new FileCache<ParsedFile<Receipt>>(isGood),
  };
  cachesOf.set(workplace, caches);
  const items = receiversIn(root).flatMap((to) => readStoredTo(root, to, caches));
  caches.requests.keepOnly(items.map(({ file }) => file));
  caches.receipts.keepOnly(items.map(({ receiptFile }) => receiptFile));
  return items;
}

function readStoredTo(root: string, to: string, caches: Caches): StoredHandoff[] {
  const [queue, receipts] = [queueOf(root, to), receiptsOf(root, to)];
  const [requested, received] = [filesById(queue), filesById(receipts)];
  return [...new Set([...requested.keys(), ...received.keys()])].sort().flatMap((id): StoredHandoff[] => {
    const file = requested.get(id) ?? `${queue}/${id}.md`;
    const receiptFile = received.get(id) ?? `${receipts}/${id}.md`;
    const sent = caches.requests.get(file, (stats) => parseFile(file, stats, (text) => parseRequest(text, { to, id })));
    const answer = received.has(id)
      ? caches.receipts.get(receiptFile, (stats) => parseFile(receiptFile, stats, parseReceipt))
      : undefined;
    if (!sent && !answer) return [];
    const problem = sent ? sent.problem : 'Its request is gone. Restore it from git, or delete its receipt.';
    const badRequest = problem ? { file, problem } : undefined;
    const bad = answer?.problem ? { file: receiptFile, problem: answer.problem } : badRequest;
    const [address, request, receipt] = [addressOf({ to, id }), sent?.value, answer?.value];
    return [{ to, id, address, file, receiptFile, stats: sent?.stats, hash: sent?.hash, request, receipt, bad }];
  });
}

/** A request saved under another extension is listed too, so that it is reported. */
function filesById(directory: string): Map<string, string> {
  const files = list(directory).filter((file) => isTaskFile(file) || !(isTemporaryFile(file) || isJunk(file)));
  return new Map(files.map((file) => [file.replace(/\.md$/i, '').normalize('NFC'), `${directory}/${file}`]));
}

function parseFile<T>(file: string, stats: Stats, parse: (content: string) => T): ParsedFile<T> {
  try {
    if (!stats.isFile() || !/\.md$/i.test(file)) throw new BadFile('It is not a .md file. Rename it, or move it away.');
    if (stats.size > MAX_REQUEST_BYTES) throw requestTooLarge();
    if (isConflictCopy(path.basename(file))) throw new BadFile("It is a sync tool's conflict copy. Delete it.");
    const content = decodeText(readBytes(file) ?? new Uint8Array());
    return { stats, value: parse(content), hash: hashOf(content) };
  } catch (error) {
    if (!(error instanceof BadFile) && !hasCode(error, ...NOT_ALLOWED, 'EIO')) throw error;
    return { stats, problem: messageOf(error) };
  }
}
