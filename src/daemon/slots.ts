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

export type SlotOptions = {
  /** The role's settings, if this daemon serves it. */
  served(role: string): Role | undefined;
  perform: Perform;
  /** Called once a run has been set going, or a slot has been freed. */
  onChange(): void;
  onError(error: unknown): void;
};

type Occupant = { lane: string; suspect: boolean; stop: AbortController; done: Promise<void> };

export class Slots {
  private readonly occupants = new Set<Occupant>();
  private open = true;
  private scheduled = false;

  constructor(
    private readonly workplace: Workplace,
    private readonly inbox: Inbox,
    private readonly options: SlotOptions,
  ) {}

  get running(): number {
    return this.occupants.size;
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
  runnable(lane: string): Role | undefined {
    const role = this.options.served(lane);
    return role && !pauseOf(this.workplace, lane) ? role : undefined;
  }

  stopRuns(): void {
    for (const { stop } of this.occupants) stop.abort();
  }

  /** Takes nothing more, and waits for what is running. */
  async close(): Promise<void> {
    this.open = false;
    await Promise.all([...this.occupants].map(({ done }) => done));
  }

  private fill(): void {
    const lanes = this.open && !this.inbox.isReading ? this.inbox.lanesWithWork() : [];
    if (lanes.length === 0 || !this.workplace.queue.openDesk?.isOpen) return;
    for (const lane of lanes) {
      const role = lane === INTAKE ? undefined : this.runnable(lane);
      const capacity = lane === INTAKE ? INTAKE_AT_ONCE : (role?.concurrency ?? 0);
      const occupied = [...this.occupants].filter((other) => other.lane === lane).length;
      for (let free = capacity - occupied; free > 0; free--) {
        const slip = this.inbox.next(lane, (candidate) => this.mayStart(candidate, role));
        if (!slip) break;
        this.occupy(slip, isSuspect(slip, role), (signal) => this.handle(slip, role, signal));
      }
    }
  }

  /** A task that kills its daemon takes its neighbours with it, so those on their last attempt go one at a time. */
  private mayStart(slip: ReadyTask, role: Role | undefined): boolean {
    return !isSuspect(slip, role) || ![...this.occupants].some(({ suspect }) => suspect);
  }

  private occupy(slip: ReadyTask, suspect: boolean, work: (signal: AbortSignal) => Promise<void>): void {
    const stop = new AbortController();
    const done = work(stop.signal)
      .catch((error: unknown) => {
        this.inbox.setAside(slip.file, error);
        this.options.onError(error);
      })
      .finally(() => {
        this.occupants.delete(occupant);
        this.inbox.notice(slip.file);
        this.fillSoon();
        this.options.onChange();
      });
    const occupant = { lane: slip.lane, suspect, stop, done };
    this.occupants.add(occupant);
    this.options.onChange();
  }

  private async handle(slip: ReadyTask, role: Role | undefined, signal: AbortSignal): Promise<void> {
    const openFile = slip.hasWriter ? OpenFile.at(this.workplace, slip.path) : undefined;
    if (!role) openFile?.giveUp();
    await (role ? this.run(slip, role, openFile, signal) : this.takeIn(slip)).finally(() => openFile?.release());
  }

  private async run(slip: ReadyTask, role: Role, openFile: OpenFile | undefined, signal: AbortSignal): Promise<void> {
    const { queue } = this.workplace;
    const target = { state: 'inbox', path: slip.path, name: slip.file.slice(0, -'.md'.length) } as const;
    const held = queue.openDesk && take(queue, queue.openDesk, target, 'run');
    if (!held) return;
    const run = { workplace: this.workplace, held, role, perform: this.options.perform, openFile };
    await runTask(run, signal).finally(() => held.release());
  }

  private async takeIn(slip: ReadyTask): Promise<void> {
    const entry = readEntry(this.workplace.queue, { state: 'inbox', path: slip.path });
    const event = entry?.task && intakeOf(this.workplace, entry.task);
    if (entry && isGood(entry) && event) await apply(this.workplace, entry, event, 'intray');
  }
}

function isSuspect({ crashes }: ReadyTask, role: Role | undefined): boolean {
  return role !== undefined && crashes > 0 && crashes === role.attempts - 1;
}
