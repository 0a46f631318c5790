import { Daemon } from '../daemon/daemon.js';
import { untilDrained } from '../daemon/drain.js';
import { layered } from '../daemon/layers.js';
import { openLog } from '../daemon/log.js';
import { Workplace } from '../engine/workplace.js';
import { findOffice } from '../office/paths.js';
import { Session } from '../ops/base/session.js';
import { summaryOf, type TaskSummary } from '../ops/base/views.js';
import { OfficeGone } from '../queue/layout.js';
import type { Perform } from '../run/job.js';
import { requestOf } from '../task/format/body.js';
import type { Data } from '../task/format/yaml-read.js';
import { attemptsOf, bodyOf } from '../task/task.js';
import { type Client, clientFor } from './client.js';
import { features } from './manifests.js';
import { dutiesFor } from './up.js';

export type HandledTask = TaskSummary & {
  /** The whole file, and its body from the Request heading down to the report. */
  text: string;
  request: string;
  frontmatter: Data;
  /** Both count from 1. */
  attempt: number;
  round: number;
};

export type HandlerContext = {
  /** Aborts on cancel, timeout and shutdown. The task is not put down until the handler has returned. */
  signal: AbortSignal;
  /** Adds a line to the run's log. */
  log(line: string): void;
  /** The operations, called as this run: `delegate`, `ask`, `remember`, `fail` and the rest. */
  office: Client;
};

/** Returns the report. A throw is a failed attempt. */
// biome-ignore lint/suspicious/noConfusingVoidType: a handler with nothing to report need not return
export type Handler = (task: HandledTask, context: HandlerContext) => string | void | Promise<string | void>;

/** With `drain`, it ends once nothing runs, can run or is due a retry. */
export type WorkOptions = { office?: string; drain?: boolean };

export type Worker = {
  /** Settles when the worker has ended. It rejects if the office was moved away or deleted. */
  done: Promise<void>;
  /** Lets running handlers finish; with `now`, aborts and requeues them. */
  stop(options?: { now?: boolean }): Promise<void>;
};

/** Serves a role in this process, with the role's own concurrency, timeout and attempts. */
export async function work(role: string, handler: Handler, options: WorkOptions = {}): Promise<Worker> {
  const workplace = new Workplace(findOffice(options.office));
  const { name } = workplace.office.role(role);
  workplace.office.isInDaemon = true;
  const daemon = new Daemon({
    workplace,
    serves: (candidate) => candidate.name === name,
    leads: false,
    perform: layered(performBy(handler), { startsProcesses: false }),
    startsProcesses: false,
    duties: dutiesFor(),
    log: openLog(workplace.layout),
  });
  await daemon.start();
  const done = daemon.ended
    .finally(() => workplace.close())
    .then(() => {
      if (daemon.stoppedForLostOffice) throw new OfficeGone(workplace.layout);
    });
  const stop: Worker['stop'] = ({ now = false } = {}) => {
    void daemon.stop(now);
    return done;
  };
  if (options.drain) void untilDrained(daemon).finally(() => stop());
  return { done, stop };
}

function performBy(handler: Handler): Perform {
  return async ({ workplace, task, text, actor, log }, signal) => {
    const handled: HandledTask = {
      ...summaryOf({ task, path: actor.file }),
      text,
      request: requestOf(bodyOf(task))
        .trim()
        .replace(/^## (Request|依頼内容)\s+/, ''),
      frontmatter: task.data,
      attempt: attemptsOf(task) + 1,
      round: (task.header.rounds ?? 0) + 1,
    };
    const context: HandlerContext = {
      signal,
      log: (line) => log.write(`${line}\n`),
      office: clientFor(new Session({ workplace, actor, features, via: 'library' })),
    };
    try {
      const report = await handler(handled, context);
      return signal.aborted ? { end: 'stopped' } : { end: 'succeeded', report: String(report ?? '') };
    } catch (error) {
      if (signal.aborted) return { end: 'stopped' };
      log.write(`${(error as Error).stack ?? error}\n`);
      throw error;
    }
  };
}
