import fs from 'node:fs';
import path from 'node:path';
import type { Logger } from 'pino';
import type { OfficeEvent } from '../engine/events.js';
import type { Workplace } from '../engine/workplace.js';
import type { Role } from '../office/role.js';
import { runOnKick } from '../org/kick.js';
import { readEntry } from '../queue/entry.js';
import type { Layout } from '../queue/layout.js';
import type { Perform } from '../run/job.js';
import { SECOND } from '../sys/clock.js';
import { DISK_TROUBLE, GONE, tolerating } from '../sys/errors.js';
import { prepareShell } from '../sys/processes/shell.js';
import { list } from '../sys/read.js';
import { DirectoryWatch } from '../sys/watch.js';
import { neverRecreate, remove } from '../sys/write.js';
import { DeskKeeper } from './desk-keeper.js';
import { Inbox } from './inbox.js';
import { ErrorLog } from './log.js';
import { type Duty, DutyScheduler } from './scheduler.js';
import { Sharing } from './sharing.js';
import { Slots } from './slots.js';

type DaemonOptions = {
  workplace: Workplace;
  /** Whether this daemon runs the role's tasks. It is asked afresh, so that new and edited roles count. */
  serves(role: Role): boolean;
  /** It also does the orchestrator's work, such as talking to Slack. */
  leads: boolean;
  perform: Perform;
  /** False when the work is done in this process, so that no shell need stand ready. */
  startsProcesses: boolean;
  /** Once true, no more runs start. */
  mustRestart?(): boolean;
  duties: DutyMaker[];
  log: Logger;
};

const DEFAULT_TICK_MS = 30 * SECOND;
/** The pulse is the daemon's own short beat, on which it renews its desk and starts the duties that are due. */
const PULSE_MS = SECOND;
/** A shell is started ahead of the next run. That waits this long, so as not to compete with the run just started. */
const SPARE_DELAY_MS = 5;

export class Daemon {
  readonly workplace: Workplace;
  readonly log: Logger;
  readonly leads: boolean;
  readonly inbox: Inbox;
  readonly slots: Slots;
  readonly deskKeeper: DeskKeeper;
  readonly sharing: Sharing;
  readonly errors: ErrorLog;
  /** It has no duties until the start. */
  scheduler: DutyScheduler = new DutyScheduler([], () => {});
  /** Settles once the daemon has stopped: because it was told to, or because its office was moved away or deleted. */
  readonly ended: Promise<void>;
  isStopping = false;
  stoppedForLostOffice = false;
  private endWith = (_windingDown: Promise<void>): void => {};
  private allowRecreating = (): void => {};
  private readonly realPath: string | undefined;
  private readonly watches: DirectoryWatch[];
  private readonly answering = new Set<string>();
  private pulseTimer: NodeJS.Timeout | undefined;
  private spareTimer: NodeJS.Timeout | undefined;
  private tick = DEFAULT_TICK_MS;

  constructor(private readonly options: DaemonOptions) {
    const { workplace, log, leads, perform } = options;
    this.workplace = workplace;
    this.log = log;
    this.leads = leads;
    this.realPath = realPathOf(workplace.layout);
    this.ended = new Promise((resolve) => {
      this.endWith = resolve;
    });
    this.errors = new ErrorLog(log);
    this.inbox = new Inbox(workplace, () => this.slots.fillSoon());
    this.slots = new Slots(workplace, this.inbox, {
      served: (name) => (this.mustRestart ? undefined : this.served(name)),
      perform,
      onChange: () => this.keepShellReady(),
      onError: (error) => this.errors.report('run', error),
    });
    this.sharing = new Sharing(workplace, log, () => this.poll());
    const onLost = (): void => {
      this.slots.stopRuns();
      log.warn('This daemon lost its heartbeat or was taken for dead. Its runs are stopped, and it starts afresh.');
    };
    this.deskKeeper = new DeskKeeper(workplace, () => this.sharing.isOn, onLost);
    const onError = (error: unknown): void => this.errors.report('watch', error);
    this.watches = [
      new DirectoryWatch(workplace.layout.inbox, (file) => this.inbox.notice(file), onError),
      new DirectoryWatch(workplace.layout.kicks, (role) => this.heardKick(role), onError),
    ];
  }

  async start(): Promise<void> {
    const { root, tasks } = this.workplace.layout;
    // Until a pulse notices that the office has been moved, a log or a run would make its folder again.
    this.allowRecreating = neverRecreate(root, path.dirname(tasks));
    this.refreshRoles();
    await this.workplace.queue.desk();
    this.sharing.refresh();
    await this.deskKeeper.renew();
    this.workplace.listeners.add(this.onEvent);
    const duties = await Promise.all(this.options.duties.map((make) => make(this)));
    this.scheduler = new DutyScheduler(duties.flat(), (duty, error) => this.errors.report(duty, error));
    await this.rearm();
    this.keepShellReady();
    this.schedulePulse();
    await this.scheduler.runAll();
  }

  /** Takes no more work and lets the runs finish; with `now`, stops and requeues them. */
  stop(now: boolean): Promise<void> {
    if (!this.isStopping) this.endWith(this.windDown());
    if (now) this.slots.stopRuns();
    return this.ended;
  }

  get mustRestart(): boolean {
    return this.options.mustRestart?.() ?? false;
  }

  /** A link that is left in the old place does not help: runs would know the office by two paths. */
  get hasLostOffice(): boolean {
    try {
      return realPathOf(this.workplace.layout) !== this.realPath;
    } catch {
      // A file server that is out of reach may come back.
      return false;
    }
  }

  served(name: string): Role | undefined {
    const role = this.workplace.office.findRole(name);
    return role && this.options.serves(role) ? role : undefined;
  }

  /** Picks up roles that were added or edited. */
  refreshRoles(): void {
    const roles = this.workplace.office.roles().filter(this.options.serves);
    this.tick = roles.length > 0 ? Math.min(...roles.map(({ tick }) => tick)) : DEFAULT_TICK_MS;
    this.deskKeeper.announce(roles.map(({ name }) => name));
  }

  /** Watches again any directory that was deleted or replaced. */
  async rearm(): Promise<void> {
    if (!this.isStopping) await Promise.all(this.watches.map((watch) => watch.arm()));
  }

  /** Looks for the role's work at once. Whoever kicks has finished writing. */
  kicked(name: string): void {
    const { queue, layout } = this.workplace;
    const role = this.served(name);
    if (!role) return;
    const isForRole = (file: string): boolean =>
      readEntry(queue, { state: 'inbox', path: `${layout.inbox}/${file}` })?.task?.assignee === name;
    const answer = async (): Promise<void> => {
      this.inbox.settling.release(0, isForRole);
      await this.inbox.rescan(false);
      this.inbox.settling.release(0, isForRole);
      this.scheduler.noteChange(layout.waiting);
      await runOnKick(this.workplace, role);
    };
    // One kick is several events.
    if (this.answering.has(name)) return;
    this.answering.add(name);
    void answer()
      .catch((error: unknown) => this.errors.report('kick', error))
      .finally(() => this.answering.delete(name));
  }

  private heardKick(role: string): void {
    try {
      if (this.sharing.isOn) this.answerKickFiles();
      else this.kicked(role);
    } catch (error) {
      this.errors.report('kick', error);
    }
  }

  /** In a shared office, this takes the place of file events. */
  private async poll(): Promise<void> {
    try {
      await this.inbox.rescan(false);
      this.answerKickFiles();
    } catch (error) {
      this.errors.report('poll', error);
    }
  }

  /** Deletes a kick's file, so that its event and the poll answer it once between them. */
  private answerKickFiles(): void {
    const { kicks } = this.workplace.layout;
    for (const role of list(kicks).filter((name) => this.served(name))) {
      remove(path.join(kicks, role));
      this.kicked(role);
    }
  }

  private readonly onEvent = (event: OfficeEvent): void => {
    if (event.state === 'waiting') this.scheduler.noteChange(this.workplace.layout.waiting);
  };

  private schedulePulse(): void {
    const every = Math.min(this.tick, PULSE_MS);
    this.pulseTimer = setTimeout(() => {
      this.stoppedForLostOffice = this.hasLostOffice;
      if (this.stoppedForLostOffice) return void this.stop(true);
      this.schedulePulse();
      this.deskKeeper
        .renew()
        .then(() => {
          this.scheduler.pulse(this.tick);
          if (this.mustRestart) this.deskKeeper.announceRestart();
          if (this.inbox.rolesWithWork().length > 0) this.slots.fillSoon();
        })
        .catch((error: unknown) => this.errors.report('pulse', error));
    }, every);
  }

  private keepShellReady(): void {
    if (!this.options.startsProcesses || this.isStopping) return;
    this.spareTimer ??= setTimeout(() => {
      this.spareTimer = undefined;
      void prepareShell();
    }, SPARE_DELAY_MS);
  }

  private async windDown(): Promise<void> {
    this.isStopping = true;
    await this.slots.close();
    this.sharing.close();
    tolerating(DISK_TROUBLE, () => this.deskKeeper.show(false));
    clearTimeout(this.pulseTimer);
    clearTimeout(this.spareTimer);
    await Promise.all([this.scheduler.stop(), ...this.watches.map((watch) => watch.close())]);
    this.inbox.settling.stop();
    this.workplace.listeners.delete(this.onEvent);
    await this.deskKeeper.end();
    this.allowRecreating();
  }
}

function realPathOf({ tasks }: Layout): string | undefined {
  return tolerating(GONE, () => fs.realpathSync.native(path.dirname(tasks)));
}

export type DutyMaker = (daemon: Daemon) => Duty[] | Promise<Duty[]>;
