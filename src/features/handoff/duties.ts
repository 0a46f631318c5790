// A daemon drains the repositories whose role it serves. The leader drains the rest, and reports what stays open.
import type { Daemon, DutyMaker } from '../../daemon/daemon.js';
import { ErrorLog } from '../../daemon/log.js';
import type { Duty } from '../../daemon/scheduler.js';
import { pauseOf } from '../../engine/pauses.js';
import { STILL_FOR_MS } from '../../queue/entry.js';
import { SECOND, sleep } from '../../sys/clock.js';
import { stat } from '../../sys/read.js';
import { DirectoryWatch } from '../../sys/watch.js';
import { drain, nextPreflight } from './drain.js';
import { type HandoffGraph, readGraph } from './graph.js';
import { handoffFolderOf, queueOf, receiptsOf, receiversIn } from './paths.js';
import { notifyDue, problemsOf } from './problems.js';
import { asReceiver } from './receiver.js';
import { type HandoffRepo, whyNotDrainedHere } from './repos.js';
import { isBeingWritten, isOutdated, unclosedIn, updateReceipts } from './update-receipts.js';

export const handoffDuties: DutyMaker = (daemon): Duty[] => {
  const rounds = new Rounds(daemon);
  const folder = handoffFolderOf(daemon.workplace.layout.root);
  let isUp = false;
  return [
    { name: 'handoffs', run: () => rounds.run(), stop: () => rounds.stop() },
    {
      name: 'handoff changes',
      every: SECOND,
      // Most offices have no handoffs.
      while: () => stat(folder) !== undefined,
      run: () => rounds.runIfChanged(),
    },
    {
      // `up --drain` ends after a last run of every duty, so waiting here lets preflights finish. The first run is at
      // start-up, which must not wait.
      name: 'preflights',
      async run() {
        if (isUp) await rounds.idle();
        isUp = true;
      },
    },
  ];
};

/** One round looks at every repository that this daemon drains. Rounds never overlap. */
class Rounds {
  private readonly errors: ErrorLog;
  private readonly stopping = new AbortController();
  private readonly watches = new Map<string, DirectoryWatch>();
  /** By repository: a long preflight holds up no other. */
  private readonly drains = new Map<string, Promise<void>>();
  /** Roles with a preflight to run once they are resumed. */
  private readonly pausedRoles = new Set<string>();
  private current: Promise<void> = Promise.resolve();
  private next: Promise<void> | undefined;
  private seen = '';
  private followsTasks = false;

  constructor(private readonly daemon: Daemon) {
    this.errors = new ErrorLog(daemon.log);
  }

  /** Callers who arrive during one round share the next. */
  run(): Promise<void> {
    this.next ??= this.current.then(() => {
      this.next = undefined;
      return this.round().catch(this.report);
    });
    this.current = this.next;
    return this.next;
  }

  async runIfChanged(): Promise<void> {
    const isResumed = [...this.pausedRoles].some((role) => !pauseOf(this.daemon.workplace, role));
    if (isResumed || this.signature() !== this.seen) await this.run();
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
    let graph = readGraph(workplace);
    if ([...graph.handoffs.values()].some(isBeingWritten)) await sleep(STILL_FOR_MS, this.stopping.signal);

    this.followsTasks = false;
    this.pausedRoles.clear();
    const ours = [...graph.repos.values()].filter((repo) => this.isOurs(repo));
    for (const repo of ours) {
      await this.watch(repo.name);
      graph = (await this.updateIfNeeded(repo.name, graph).catch(this.report)) ?? graph;
      this.startPreflights(repo, graph);
    }
    const due = leads ? problemsOf(workplace, graph) : ours.flatMap(({ name }) => problemsOf(workplace, graph, name));
    await notifyDue(workplace, due);
    // Ending one request may have freed another, to a repository that had its turn earlier.
    if (this.signature(false) !== before) void this.run();
  }

  private async updateIfNeeded(to: string, graph: HandoffGraph): Promise<HandoffGraph> {
    const unclosed = unclosedIn(graph, to);
    const hasTasks = unclosed.some(({ receipt }) => receipt?.role);
    this.followsTasks ||= hasTasks;
    if (!hasTasks && !unclosed.some(isOutdated)) return graph;
    return asReceiver(this.daemon.workplace, to, (receiver) => updateReceipts(receiver).then(() => receiver.graph));
  }

  private startPreflights({ name, role = '' }: HandoffRepo, graph: HandoffGraph): void {
    const { workplace } = this.daemon;
    const { signal } = this.stopping;
    const mayGoOn = (): boolean => !this.daemon.isStopping && !pauseOf(workplace, role);
    if (this.drains.has(name) || !nextPreflight(graph, name)) return;
    if (!mayGoOn()) return void this.pausedRoles.add(role);
    const draining = drain(workplace, name, { signal, mayGoOn })
      .then(() => void this.run())
      .catch((error: unknown) => (signal.aborted ? undefined : this.report(error)))
      .finally(() => this.drains.delete(name));
    this.drains.set(name, draining);
  }

  private isOurs(repo: HandoffRepo): boolean {
    const serves = this.daemon.leads || (repo.role !== undefined && this.daemon.served(repo.role) !== undefined);
    return serves && !repo.problem && !whyNotDrainedHere(repo);
  }

  private async watch(to: string): Promise<void> {
    const queue = queueOf(this.daemon.workplace.layout.root, to);
    if (!stat(queue)) return;
    const watch = this.watches.get(to) ?? new DirectoryWatch(queue, () => void this.run(), this.report);
    this.watches.set(to, watch);
    await watch.arm();
  }

  /** Changes when a request or a receipt arrives; and, if it matters, when a task ends. The tick catches the rest. */
  private signature(withTasks: boolean = true): string {
    const { layout, office } = this.daemon.workplace;
    const { root } = layout;
    const folders = receiversIn(root).flatMap((to) => [
      `${handoffFolderOf(root)}/${to}`,
      queueOf(root, to),
      receiptsOf(root, to),
    ]);
    const times = [office.reposFile.path, handoffFolderOf(root), ...folders].map((file) => stat(file)?.mtimeMs).join();
    return withTasks && this.followsTasks ? `${times}\n${stat(layout.done)?.mtimeMs}` : times;
  }

  private readonly report = (error: unknown): undefined => void this.errors.report('handoffs', error);
}
