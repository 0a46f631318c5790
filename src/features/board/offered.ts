import type { operations } from '../../ops/table.js';

type Name = keyof typeof operations;

export const READS = ['show', 'logs', 'timeline', 'search', 'usage', 'handoffShow'] as const satisfies Name[];
export const DEEDS = [
  'add',
  'amend',
  'answer',
  'approve',
  'reject',
  'handoffWaive',
  'cancel',
  'retry',
  'report',
  'kick',
  'pause',
  'resume',
] as const satisfies Name[];

/** The operations that the page may call. No other can be reached through the board. */
export type Offered = Pick<typeof operations, (typeof READS | typeof DEEDS)[number]>;
