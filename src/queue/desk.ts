// A desk is a process's standing in the office. Deleting its tmp/ fences the process off for good.
import path from 'node:path';
import { Refusal, tolerating } from '../sys/errors.js';
import { formatIdentity, identityOf } from '../sys/processes/identity.js';
import { randomToken } from '../sys/random.js';
import { exists, GONE, stat } from '../sys/read.js';
import { makeDirectory, overwriteStart, removeTree, writeSynced, writeVolatile } from '../sys/write.js';
import { formatHome } from './home.js';
import type { Layout } from './layout.js';

export class DeskLost extends Refusal {
  constructor() {
    super('This process was taken for dead, and its tasks were given to others. Try again.');
  }
}

export class Desk {
  readonly name: string = `${process.pid}-${randomToken()}`;
  readonly directory: string;
  readonly tmp: string;
  /** The takes that this process is still looking after. Any other file with this desk's name is a stray. */
  readonly takes = new Set<string>();
  /** On the monotonic clock. Past it, a watchdog may have killed the runs, so what they seem to give is no result. */
  lapsesAt: number = Infinity;
  /** Files in tmp/ whose first line is a run's process group, by take; and those whose first line is empty. */
  private readonly records = new Map<string, string>();
  private readonly blankRecords: string[] = [];
  private drafts = 0;

  constructor(layout: Layout) {
    this.directory = path.join(layout.desks, this.name);
    this.tmp = path.join(this.directory, 'tmp');
    makeDirectory(this.tmp);
    writeVolatile(
      path.join(this.directory, 'identity'),
      formatIdentity(identityOf(process.pid)) + formatHome(this.directory),
    );
  }

  /** May come from a cache. The fence does not depend on it. */
  get isOpen(): boolean {
    return !this.hasLapsed && stat(this.tmp) !== undefined;
  }

  get hasLapsed(): boolean {
    return performance.now() > this.lapsesAt;
  }

  /** A path in tmp/ that was never used. */
  newDraftPath(): string {
    return path.join(this.tmp, `draft-${this.drafts++}`);
  }

  /** Writes and syncs a file in tmp/, ready to be renamed into place. */
  async draft(content: string | Uint8Array, mode?: number): Promise<string> {
    if (this.hasLapsed) throw new DeskLost();
    const file = this.newDraftPath();
    await writeSynced(file, content, mode).catch((error: unknown) => {
      throw exists(this.tmp) ? error : new DeskLost();
    });
    return file;
  }

  /** Records a run's process group for recovery. Like a rewrite, it fails once the desk is fenced off. */
  recordProcess(take: string, pid: number): void {
    // Creating and deleting a file for each run would cost more than all else on the way to its start.
    const file = this.records.get(take) ?? this.blankRecords.pop() ?? `${this.tmp}/${this.drafts++}.pid`;
    this.records.set(take, file);
    const written = tolerating(GONE, () => {
      overwriteStart(file, formatIdentity(identityOf(pid)));
      return true;
    });
    if (!written || this.hasLapsed) throw new DeskLost();
  }

  /** The group's leader may go on to serve another desk. */
  forgetProcess(take: string): void {
    const file = this.records.get(take);
    if (!file) return;
    this.records.delete(take);
    this.blankRecords.push(file);
    tolerating(GONE, () => overwriteStart(file, '\n'));
  }

  /** Tells `kick` and `status` which roles this process serves. The file's time says since when it has been awake. */
  announce(roles: string[]): void {
    tolerating(GONE, () =>
      writeVolatile(path.join(this.directory, 'roles'), roles.map((role) => `${role}\n`).join('')),
    );
  }

  /** Tells `status` that this process starts no more runs until it has restarted. */
  announceRestart(): void {
    tolerating(GONE, () => writeVolatile(path.join(this.directory, 'restarting'), ''));
  }

  close(): void {
    removeTree(this.tmp);
    removeTree(this.directory);
  }
}
