// Where handoffs lie, and what they are called.
import path from 'node:path';
import { exists, list } from '../../sys/read.js';

/** The receiving repository, and the request's `chain_id`. */
export type HandoffName = { to: string; id: string };

export const handoffFolderOf = (root: string): string => path.join(root, 'state', 'cross-repo-handoffs');
export const queueOf = (root: string, to: string): string => path.join(handoffFolderOf(root), to, 'queue');
export const receiptsOf = (root: string, to: string): string => path.join(handoffFolderOf(root), to, 'receipts');
export const receiversIn = (root: string): string[] =>
  list(handoffFolderOf(root)).filter((name) => !name.startsWith('.'));

export const addressOf = ({ to, id }: HandoffName): string => `${to}/${id}`;

/** An address or a bare id, from either of them or from a pasted path. */
export function referenceFrom(typed: string): string {
  const parts = typed.trim().normalize('NFC').replace(/\.md$/i, '').split('/');
  const isPath = parts.length > 2 && ['queue', 'receipts'].includes(parts.at(-2) ?? '');
  return isPath ? `${parts.at(-3)}/${parts.at(-1)}` : parts.join('/');
}

/** Tells a handoff's address from a task's id or path. */
export function isAddress(root: string, typed: string): boolean {
  const [to = '', ...rest] = referenceFrom(typed).split('/');
  return rest.length === 1 && exists(queueOf(root, to));
}

const JUNK = /^(\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|Icon\r|.*:Zone\.Identifier)$/is;

/** What a file manager leaves in any folder that it shows or copies. It is nobody's request, result or work. */
export function isJunk(file: string): boolean {
  return JUNK.test(path.basename(file));
}
