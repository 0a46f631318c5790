// The daemon's index of inbox/, so that taking the next task never rereads the backlog.
import fs from 'node:fs';
import path from 'node:path';
import TinyQueue from 'tinyqueue';
import type { Workplace } from '../engine/workplace.js';
import { type Backlog, countReady } from '../org/patrol/survey.js';
import { intakeOf, problemOf } from '../org/triage.js';
import { type GoodEntry, inRunOrder, isGood, type RunOrderKey, readEntry } from '../queue/entry.js';
import { isTaskFile } from '../queue/file-names.js';
import { type Locator, locator, rememberName } from '../queue/locate.js';
import { hasStandardFileName, take, targetOf } from '../queue/take.js';
import { yieldToEventLoop } from '../sys/clock.js';
import { messageOf } from '../sys/errors.js';
import { stat, versionOf } from '../sys/read.js';
import { attemptsOf } from '../task/task.js';
import { wasInterrupted } from '../task/transitions/moves.js';
import { Settling } from './settling.js';

/** Takes the place of the role for tasks that must first be routed or parked. No role can have this name. */
export const INTAKE = ':intake';

/** `crashes` is the attempts spent by a task whose last run died with its daemon. */
export type ReadyTask = RunOrderKey & {
  file: string;
  version: string;
  role: string;
  crashes: number;
  hasWriter: boolean;
};
type Known = ReadyTask | { version: string; problem: string; path: string };

export class Inbox {
  private readonly known = new Map<string, Known>();
  private readonly queues = new ReadyQueues((ready) => this.known.get(ready.file) === ready);
  readonly settling: Settling;
  private batches = 0;
  /** True from when a bad file is found until a look finds none. */
  hasBadFiles = false;

  constructor(
    private readonly workplace: Workplace,
    private readonly onWork: () => void,
  ) {
    this.settling = new Settling(workplace.layout, (files) => this.noticeAll(files));
  }

  /** Looks at one file, and reads it if it has changed or `again` is set. */
  notice(file: string, locate?: Locator, again: boolean = false): void {
    if (!isTaskFile(file)) return;
    const location = `${this.workplace.layout.inbox}/${file}`;
    try {
      const stats = stat(location);
      const isSame = stats && this.known.get(file)?.version === versionOf(stats);
      if (isSame && !again) return;
      this.known.delete(file);
      if (!stats) this.settling.forget(file);
      else if (isSame || this.settling.isStill(file, stats)) this.read(file, location, stats, locate);
    } catch (error) {
      this.setAside(file, error);
    }
  }

  /** Lists the directory for what events missed. `thorough` also finds edits, by looking at every file. */
  async rescan(thorough: boolean): Promise<void> {
    const files = await fs.promises.readdir(this.workplace.layout.inbox);
    const listed = new Set(files);
    const vanished = [...this.known.keys()].filter((file) => !listed.has(file));
    await this.noticeAll([...vanished, ...(thorough ? files : files.filter((file) => !this.known.has(file)))]);
    if (thorough) this.queues.compact();
  }

  /** Reads again the files that are bad or stuck, since the fix may lie in the settings. */
  async reconsider(roles: string[] = []): Promise<void> {
    const stuck = [...this.known].filter(([, known]) => !('role' in known) || roles.includes(known.role));
    const files = stuck.map(([file]) => file);
    this.hasBadFiles = false;
    await this.noticeAll(files, true);
  }

  /** Takes the role's next task off the index. */
  next(role: string, accepts: (ready: ReadyTask) => boolean): ReadyTask | undefined {
    for (let ready = this.queues.take(role, accepts); ready; ready = this.queues.take(role, accepts)) {
      const stats = stat(ready.path);
      this.known.delete(ready.file);
      if (stats && versionOf(stats) === ready.version) return ready;
      this.notice(ready.file);
    }
    return undefined;
  }

  /** Keeps a file that could not be handled out of the queues until it is reconsidered. */
  setAside(file: string, error: unknown): void {
    const location = `${this.workplace.layout.inbox}/${file}`;
    const stats = fs.existsSync(location) ? stat(location) : undefined;
    this.keepBad(file, stats ? versionOf(stats) : '', `It cannot be taken (${messageOf(error)}).`);
  }

  rolesWithWork(): string[] {
    return this.queues.names();
  }

  /** True while a batch of files is being read: the most urgent of them may not have been seen yet. */
  get isReading(): boolean {
    return this.batches > 0;
  }

  backlog(): Backlog {
    const backlog: Backlog = { ready: new Map(), bad: [] };
    for (const known of this.known.values()) {
      if (!('role' in known)) backlog.bad.push(known);
      else if (known.role !== INTAKE) countReady(backlog.ready, known.role, known);
    }
    return backlog;
  }

  private async noticeAll(files: string[], again: boolean = false): Promise<void> {
    const locate = locator(this.workplace.queue);
    const isFirstSight = this.known.size === 0;
    if (isFirstSight) this.batches++;
    for (const [index, file] of files.entries()) {
      if (index % 100 === 99) await yieldToEventLoop();
      this.notice(file, locate, again);
    }
    if (isFirstSight) this.batches--;
    this.onWork();
  }

  private read(file: string, location: string, stats: fs.Stats, locate: Locator | undefined): void {
    const { workplace } = this;
    const entry = readEntry(workplace.queue, { state: 'inbox', path: location }, stats);
    if (!entry) return;
    const version = versionOf(entry.stats);
    const problem = isGood(entry) ? problemOf(workplace, entry.task) : entry.problem;
    if (problem || !isGood(entry)) this.keepBad(file, version, problem ?? '');
    else if (hasStandardFileName(entry)) this.enqueue(file, entry, locate);
    else this.giveName(entry, locate);
  }

  private keepBad(file: string, version: string, problem: string): void {
    this.known.set(file, { version, path: `${this.workplace.layout.inbox}/${file}`, problem });
    this.hasBadFiles = true;
  }

  private enqueue(file: string, entry: GoodEntry, locate: Locator | undefined): void {
    const { workplace } = this;
    const { task, stats } = entry;
    const hasWriter = this.settling.hasWriter(stats.ino);
    // The task's own string may be a slice of its text, which the index would then keep in memory.
    const assignee = workplace.office.findRole(task.assignee)?.name ?? task.assignee;
    const role = intakeOf(workplace, task, locate) ? INTAKE : assignee;
    // Intake replaces the file, so a writer gets its few seconds first.
    if (role === INTAKE && this.settling.wasHurried(stats.ino)) {
      this.settling.holdBack(file, stats);
      return;
    }
    const crashes = wasInterrupted(task) ? attemptsOf(task) : 0;
    const head = { id: task.id, priority: task.priority, path: entry.path, stats: { ctimeMs: stats.ctimeMs } };
    const ready = { ...head, file, version: versionOf(stats), role, crashes, hasWriter };
    rememberName(workplace.queue, task.id, task.name);
    this.known.set(file, ready);
    this.queues.add(role, ready);
    this.onWork();
  }

  /** At once, so that the next `todo.md` that is dropped cannot land on this one. */
  private giveName(entry: GoodEntry, locate: Locator | undefined): void {
    const { queue } = this.workplace;
    const named = queue.openDesk && take(queue, queue.openDesk, targetOf(entry), 'edit')?.putBack();
    if (named) this.notice(path.basename(named), locate);
  }
}

/** A priority queue for each role. Adding and taking cost log n. */
class ReadyQueues {
  private readonly heaps = new Map<string, TinyQueue<ReadyTask>>();

  /** A task that has gone is not searched for in its heap: it is skipped when it comes first. */
  constructor(private readonly isCurrent: (ready: ReadyTask) => boolean) {}

  add(role: string, ready: ReadyTask): void {
    const heap = this.heaps.get(role) ?? new TinyQueue<ReadyTask>([], inRunOrder);
    this.heaps.set(role, heap);
    heap.push(ready);
  }

  /** The role's first that `accepts` takes. */
  take(role: string, accepts: (ready: ReadyTask) => boolean): ReadyTask | undefined {
    const heap = this.heaps.get(role);
    const passed: ReadyTask[] = [];
    let ready = heap?.pop();
    for (; ready && !(this.isCurrent(ready) && accepts(ready)); ready = heap?.pop()) {
      if (this.isCurrent(ready)) passed.push(ready);
    }
    for (const other of passed) heap?.push(other);
    return ready;
  }

  /** The roles that have a task ready. */
  names(): string[] {
    for (const [role, heap] of this.heaps) {
      for (let first = heap.peek(); first && !this.isCurrent(first); first = heap.peek()) heap.pop();
      if (heap.length === 0) this.heaps.delete(role);
    }
    return [...this.heaps.keys()];
  }

  /** Frees what has gone from behind a task that stays. */
  compact(): void {
    for (const [role, heap] of this.heaps)
      this.heaps.set(role, new TinyQueue(heap.data.filter(this.isCurrent), inRunOrder));
  }
}
