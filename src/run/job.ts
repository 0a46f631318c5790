import type { Workplace } from '../engine/workplace.js';
import type { Office } from '../office/office.js';
import type { Role } from '../office/role.js';
import type { RunLog } from '../queue/run-logs.js';
import type { Runner } from '../runners/runner.js';
import { logTextOf, type RunEnd, type RunEvent, type Usage } from '../runners/runner.js';
import type { Supervision } from '../sys/processes/supervise.js';
import type { Secrets } from '../sys/secrets/mask.js';
import { seenMark } from '../task/fingerprints.js';
import type { Header } from '../task/header.js';
import type { Task } from '../task/task.js';
import type { Result } from '../task/transitions/finish.js';
import type { Run } from './actor.js';

/** One run of one task. */
export type Job = {
  workplace: Workplace;
  role: Role;
  task: Task;
  /** The task's file as the run finds it. A run that starts at once has not been stamped yet. */
  text: string;
  /** Who the run is, to the operations that it calls. */
  actor: Run;
  take: string;
  /** Pass this to everything that starts a process for the run. */
  supervision: Supervision & { secrets: Secrets };
  log: RunLog;
  /** Keys for the task's frontmatter. They are saved during the run, and however it ends. */
  learned: Header;
  /** For a layer to set: the first of ten ports that no other run has. */
  port?: number;
  /** For a layer to set: lets a runner's process reach the daemon, as this run. */
  connect?(runner: Runner): Runner;
  /** For a layer to set: a cap for the CLI to keep to, and a listener for spend as it is reported. */
  maxUsd?: number;
  onUsage?(usage: Usage): void;
};

/** What the features have to tell a run of the task, a line each. */
export type PromptNotes = (office: Office, task: Task) => string[];

/** What layers see: a result, or an ending such as `limited` that one of them may act on. */
export type Ending = (Result | RunEnd) & { verified?: boolean };

/** Does the work. Once `signal` aborts it ends as `stopped`, leaving no process. A throw counts as a failure. */
export type Perform<End = Result> = (job: Job, signal: AbortSignal) => Promise<End>;

/** Wraps the work with one concern, such as a timeout. */
export type Layer = (next: Perform<Ending>) => Perform<Ending>;

/** Keeps what a runner tells: in the log, and for the task's frontmatter. */
export function keepRunEvent({ task, log, learned, onUsage }: Job, event: RunEvent): void {
  const text = logTextOf(event);
  if (text !== undefined) log.write(text);
  if (event.type === 'conversation') Object.assign(learned, { conversation: event.id, text_seen: seenMark(task) });
  if (event.type !== 'usage') return;
  learned.usage = added(learned.usage ?? task.header.usage ?? {}, event.usage);
  onUsage?.(event.usage);
}

/** A figure that no run has reported stays absent. */
function added(total: Usage, more: Usage): Usage {
  const sum = (key: keyof Usage): Usage =>
    more[key] === undefined ? {} : { [key]: Number(((total[key] ?? 0) + more[key]).toFixed(6)) };
  return { ...total, ...sum('tokens'), ...sum('usd') };
}
