// A daemon drains the repositories whose role it serves. The leader drains the rest, and reports what lies open.

import type { Daemon } from '../../daemon/daemon.js';
import { ErrorLog } from '../../daemon/log.js';
import type { Duty, DutyMaker } from '../../daemon/scheduler.js';
import { pauseOf } from '../../engine/pauses.js';
import { STILL_FOR_MS } from '../../queue/stillness.js';
import { SECOND, sleep } from '../../sys/clock.js';
import { stat } from '../../sys/read.js';
import { DirectoryWatch } from '../../sys/watch.js';
import { laneOf, queueOf } from './address.js';
import { attentionOf } from './attention.js';
import { drain, nextPreflight } from './drain.js';
import type { Lane } from './lane.js';
import { foldersOf } from './ledger.js';
import { readLaneAndShare } from './live.js';
import { asReceiver } from './receiver.js';
import { type Party, whyNotDrainedHere } from './repos.js';
import { isBeingWritten, isOutdated, settle, unsettledIn } from './settle.js';
import { tell } from './tell.js';

export const handoffDuties: DutyMaker = (daemon): Duty[] => {
  const rounds = new Rounds(daemon);
  const lane = laneOf(daemon.workplace.layout.root);
  let isUp = false;
  return [
    { name: 'handoffs', run: () => rounds.make(), stop: () => rounds.stop() },
    {
      name: 'handoff changes',
      every: SECOND,
      // Most offices have no such lane.
      while: () => stat(lane) !== undefined,
      run: () => rounds.makeIfChanged(),
    },
    {
      // `up --drain` ends after a last run of every duty, so this keeps it up. Start-up is not to wait.
      name: 'preflights',
      async run() {
        if (isUp) await rounds.idle();
        isUp = true;
      },
    },
  ];
};

class Rounds {
  private readonly errors: ErrorLog;
  private readonly stopping = new AbortController();
  private readonly watches = new Map<string, DirectoryWatch>();
  /** By repository: a long preflight holds up no other. */
  private readonly drains = new Map<string, Promise<void>>();
  /** Those with a preflight to run once they are resumed. */
  private readonly pausedRoles = new Set<string>();
  private current: Promise<void> = Promise.resolve();
  private next: Promise<void> | undefined;
  private seen = '';
  private followsTasks = false;

  constructor(private readonly daemon: Daemon) {
    this.errors = new ErrorLog(daemon.log);
  }

  /** Callers who arrive during one round share the next. */
  make(): Promise<void> {
    this.next ??= this.current.then(() => {
      this.next = undefined;
      return this.round().catch(this.report);
    });
    this.current = this.next;
    return this.next;
  }

  async makeIfChanged(): Promise<void> {
    const isResumed = [...this.pausedRoles].some((role) => !pauseOf(this.daemon.workplace, role));
    if (isResumed || this.signature() !== this.seen) await this.make();
  }

  async idle(): Promise<void> {
    for (let awaited: Promise<void> | undefined; awaited !== this.current || this.drains.size > 0; ) {
      awaited = this.current;
      await Promise.all([awaited, ...this.drains.values()]);
    }
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.idle();
    await Promise.all([...this.watches.values()].map((watch) => watch.close()));
  }

  private async round(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    const { workplace, leads } = this.daemon;
    this.seen = this.signature();
    const before = this.signature(false);
    let lane = readLaneAndShare(workplace);
    if ([...lane.handoffs.values()].some(isBeingWritten)) await sleep(STILL_FOR_MS, this.stopping.signal);

    this.followsTasks = false;
    this.pausedRoles.clear();
    const ours = [...lane.parties.values()].filter((party) => this.isOurs(party));
    for (const party of ours) {
      await this.watch(party.name);
      lane = (await this.tend(party.name, lane).catch(this.report)) ?? lane;
      this.startPreflights(party, lane);
    }
    const due = leads ? attentionOf(workplace, lane) : ours.flatMap(({ name }) => attentionOf(workplace, lane, name));
    await tell(workplace, due);
    // Ending one request may have freed another, to a repository that had its turn earlier.
    if (this.signature(false) !== before) void this.make();
  }

  private async tend(to: string, lane: Lane): Promise<Lane> {
    const unsettled = unsettledIn(lane, to);
    const hasTasks = unsettled.some(({ receipt }) => receipt?.role);
    this.followsTasks ||= hasTasks;
    if (!hasTasks && !unsettled.some(isOutdated)) return lane;
    return asReceiver(this.daemon.workplace, to, (receiver) => settle(receiver).then(() => receiver.lane));
  }

  private startPreflights({ name, role = '' }: Party, lane: Lane): void {
    const { workplace } = this.daemon;
    const { signal } = this.stopping;
    const mayGoOn = (): boolean => !this.daemon.isStopping && !pauseOf(workplace, role);
    if (this.drains.has(name) || !nextPreflight(lane, name)) return;
    if (!mayGoOn()) return void this.pausedRoles.add(role);
    const draining = drain(workplace, name, { signal, mayGoOn }).then(
      () => void this.make(),
      (error: unknown) => (signal.aborted ? undefined : this.report(error)),
    );
    this.drains.set(
      name,
      draining.finally(() => this.drains.delete(name)),
    );
  }

  private isOurs(party: Party): boolean {
    const serves = this.daemon.leads || (party.role !== undefined && this.daemon.served(party.role) !== undefined);
    return serves && !party.problem && !whyNotDrainedHere(party);
  }

  private async watch(to: string): Promise<void> {
    const queue = queueOf(this.daemon.workplace.layout.root, to);
    if (!stat(queue)) return;
    const watch = this.watches.get(to) ?? new DirectoryWatch(queue, () => void this.make(), this.report);
    this.watches.set(to, watch);
    await watch.arm();
  }

  /** Changes when a request or a receipt arrives; and, if it matters, when a task ends. The tick catches the rest. */
  private signature(withTasks: boolean = true): string {
    const { layout, office } = this.daemon.workplace;
    const folders = foldersOf(layout.root);
    const times = [office.reposFile.path, laneOf(layout.root), ...folders].map((file) => stat(file)?.mtimeMs).join();
    return withTasks && this.followsTasks ? `${times}\n${stat(layout.done)?.mtimeMs}` : times;
  }

  private readonly report = (error: unknown): undefined => void this.errors.report('handoffs', error);
}
