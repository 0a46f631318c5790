// Fills each role's run slots from the inbox.
import { apply } from '../engine/apply.js';
import { pauseOf } from '../engine/pauses.js';
import type { Workplace } from '../engine/workplace.js';
import type { Role } from '../office/role.js';
import { intakeOf } from '../org/triage.js';
import { isGood, readEntry } from '../queue/entry.js';
import { take } from '../queue/take.js';
import type { Perform } from '../run/job.js';
import { INTAKE, type Inbox, type ReadyTask } from './inbox.js';
import { OpenFile } from './open-file.js';
import { runTask } from './run-task.js';

const INTAKE_AT_ONCE = 16;

type SlotOptions = {
  /** The role's settings, if this daemon serves it. */
  served(role: string): Role | undefined;
  perform: Perform;
  /** Called once a run has been set going, or a slot has been freed. */
  onChange(): void;
  onError(error: unknown): void;
};

/** `suspect`: the task may have killed a daemon, and is on its last attempt. */
type BusySlot = { role: string; suspect: boolean; stop: AbortController; done: Promise<void> };

export class Slots {
  private readonly busy = new Set<BusySlot>();
  private open = true;
  private scheduled = false;

  constructor(
    private readonly workplace: Workplace,
    private readonly inbox: Inbox,
    private readonly options: SlotOptions,
  ) {}

  get running(): number {
    return this.busy.size;
  }

  /** Waits for the events that have already arrived, so that the most urgent of them goes first. */
  fillSoon(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      try {
        this.fill();
      } catch (error) {
        this.options.onError(error);
      }
    });
  }

  /** The role's settings, if its tasks may start here now. */
  runnable(name: string): Role | undefined {
    const role = this.options.served(name);
    return role && !pauseOf(this.workplace, name) ? role : undefined;
  }

  stopRuns(): void {
    for (const { stop } of this.busy) stop.abort();
  }

  /** Takes nothing more, and waits for what is running. */
  async close(): Promise<void> {
    this.open = false;
    await Promise.all([...this.busy].map(({ done }) => done));
  }

  private fill(): void {
    const names = this.open && !this.inbox.isReading ? this.inbox.rolesWithWork() : [];
    if (names.length === 0 || !this.workplace.queue.openDesk?.isOpen) return;
    for (const name of names) {
      const role = name === INTAKE ? undefined : this.runnable(name);
      const capacity = name === INTAKE ? INTAKE_AT_ONCE : (role?.concurrency ?? 0);
      const used = [...this.busy].filter((slot) => slot.role === name).length;
      for (let free = capacity - used; free > 0; free--) {
        const ready = this.inbox.next(name, (candidate) => this.mayStart(candidate, role));
        if (!ready) break;
        this.start(ready, role);
      }
    }
  }

  /** A task that kills its daemon takes its neighbours with it, so those on their last attempt go one at a time. */
  private mayStart(ready: ReadyTask, role: Role | undefined): boolean {
    return !isSuspect(ready, role) || ![...this.busy].some(({ suspect }) => suspect);
  }

  private start(ready: ReadyTask, role: Role | undefined): void {
    const stop = new AbortController();
    const done = this.handle(ready, role, stop.signal)
      .catch((error: unknown) => {
        this.inbox.setAside(ready.file, error);
        this.options.onError(error);
      })
      .finally(() => {
        this.busy.delete(slot);
        this.inbox.notice(ready.file);
        this.fillSoon();
        this.options.onChange();
      });
    const slot = { role: ready.role, suspect: isSuspect(ready, role), stop, done };
    this.busy.add(slot);
    this.options.onChange();
  }

  private async handle(ready: ReadyTask, role: Role | undefined, signal: AbortSignal): Promise<void> {
    const openFile = ready.hasWriter ? OpenFile.at(this.workplace, ready.path) : undefined;
    if (!role) openFile?.giveUp();
    await (role ? this.run(ready, role, openFile, signal) : this.takeIn(ready)).finally(() => openFile?.release());
  }

  private async run(ready: ReadyTask, role: Role, openFile: OpenFile | undefined, signal: AbortSignal): Promise<void> {
    const { queue } = this.workplace;
    const target = { state: 'inbox', path: ready.path, name: ready.file.slice(0, -'.md'.length) } as const;
    const held = queue.openDesk && take(queue, queue.openDesk, target, 'run');
    if (!held) return;
    const run = { workplace: this.workplace, held, role, perform: this.options.perform, openFile };
    await runTask(run, signal).finally(() => held.release());
  }

  private async takeIn(ready: ReadyTask): Promise<void> {
    const entry = readEntry(this.workplace.queue, { state: 'inbox', path: ready.path });
    const event = entry?.task && intakeOf(this.workplace, entry.task);
    if (entry && isGood(entry) && event) await apply(this.workplace, entry, event, 'intray');
  }
}

function isSuspect({ crashes }: ReadyTask, role: Role | undefined): boolean {
  return role !== undefined && crashes > 0 && crashes === role.attempts - 1;
}
