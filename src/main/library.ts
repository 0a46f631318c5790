// What `import ... from 'intray'` gives.
import { Session } from '../ops/base/session.js';
import { type Client, clientFor } from './client.js';
import { features } from './manifests.js';
import type { Handler, Worker, WorkOptions } from './work.js';

export type { ChangeState } from '../changes/standing.js';
export type { OfficeEvent } from '../engine/events.js';
export type { ChangeView } from '../ops/base/change-view.js';
export type { TaskReport, TaskSummary } from '../ops/base/views.js';
export type { ChangeDiff } from '../ops/changes.js';
export type { TaskDetail } from '../ops/show.js';
export type { Status } from '../ops/status.js';
export { Refusal, UsageError } from '../sys/errors.js';
export type { HandledTask, Handler, HandlerContext, Worker, WorkOptions } from './work.js';

export type Office = Client & {
  work(role: string, handler: Handler, options?: Omit<WorkOptions, 'office'>): Promise<Worker>;
  /** Gives up this process's desk. It is also given up at exit. */
  close(): void;
};

/** The office in `directory`; by default INTRAY_OFFICE, or the nearest at or above the working directory. */
export function openOffice(directory?: string): Office {
  const session = new Session({ office: directory, features, via: 'library' });
  return {
    ...clientFor(session),
    work: (role, handler, options) => work(role, handler, { ...options, office: directory }),
    close: () => session.close(),
  };
}

/** Serves a role with a function in this process. */
export async function work(role: string, handler: Handler, options?: WorkOptions): Promise<Worker> {
  // Loaded late: the heartbeat's library installs signal handlers, which a program that only adds tasks must not get.
  return (await import('./work.js')).work(role, handler, options);
}
