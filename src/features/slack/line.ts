import path from 'node:path';
import type { Logger } from 'pino';
import type { Workplace } from '../../engine/workplace.js';
import type { Feature } from '../../ops/base/feature.js';
import { Session } from '../../ops/base/session.js';
import type { Layout } from '../../queue/layout.js';
import type { Api } from './api.js';
import type { SlackSettings } from './settings.js';
import type { Threads } from './threads.js';

export type LoopName = 'catch-up' | 'reactions' | 'replies' | 'notices' | 'reports' | 'progress';

/** What every part of the conversation works with. */
export type Line = {
  workplace: Workplace;
  features: readonly Feature[];
  log: Logger;
  api: Api;
  threads: Threads;
  settings: SlackSettings;
  /** The bot's own member ID. */
  bot: string;
  /** When the socket last opened. */
  connectedAt: number;
  /** The troubles with posting that the allowed people have been written to about. */
  alerted: Set<string>;
  wake(loop: LoopName): void;
  /** Waits, briefly, for the notices that are being posted. */
  noticesPosted(): Promise<unknown>;
};

/** Only the holder of the lease writes here. */
export const statePath = (layout: Layout, ...parts: string[]): string => path.join(layout.state, 'slack', ...parts);

export function sessionFor({ workplace, features }: Line, user?: string): Session {
  const via = user ? `slack ${user}` : 'slack';
  return new Session({ workplace, features, via, actor: { kind: 'person', via } });
}

/** Slack names a message by its time, in seconds with six decimals. As a number it would lose its zeros. */
export const timeOfTs = (ts: string): number => Number(ts) * 1000;
export const tsOfTime = (time: number): string => (time / 1000).toFixed(6);
