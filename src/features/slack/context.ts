import type { Logger } from 'pino';
import type { Workplace } from '../../engine/workplace.js';
import type { Feature } from '../../ops/base/feature.js';
import type { SlackApi } from './api.js';
import type { SlackSettings } from './settings.js';
import type { Threads } from './threads.js';

export type LoopName = 'catch-up' | 'reactions' | 'replies' | 'notices' | 'reports' | 'progress' | 'changes';

/** What the code that reads Slack and the code that posts to it both work with. */
export type Slack = {
  workplace: Workplace;
  features: readonly Feature[];
  log: Logger;
  api: SlackApi;
  threads: Threads;
  settings: SlackSettings;
  /** The bot's own member ID. */
  bot: string;
  /** When the socket last opened. */
  connectedAt: number;
  /** The keys of the problems with posting that the allowed people have been told of by direct message. */
  alerted: Set<string | undefined>;
  wake(loop: LoopName): void;
  /** Waits, briefly, for the notices and changes that are being posted. */
  noticesPosted(): Promise<unknown>;
};
