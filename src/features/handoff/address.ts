// Where handoffs lie, and what they are called.
import path from 'node:path';
import { exists } from '../../sys/read.js';

export type Name = { to: string; id: string };

export const laneOf = (root: string): string => path.join(root, 'state', 'cross-repo-handoffs');
export const queueOf = (root: string, to: string): string => path.join(laneOf(root), to, 'queue');
export const receiptsOf = (root: string, to: string): string => path.join(laneOf(root), to, 'receipts');

export const addressOf = ({ to, id }: Name): string => `${to}/${id}`;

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
