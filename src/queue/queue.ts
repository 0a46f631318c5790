import { DISK_TROUBLE, tolerating } from '../sys/errors.js';
import type { FileCache } from '../sys/file-cache.js';
import { exists } from '../sys/read.js';
import { Desk, showsDeskRemoved } from './desk.js';
import type { Entry } from './entry.js';
import { type Layout, type LiveState, layoutOf, prepareLayout, readSharingMarker } from './layout.js';

/** One process's handle on an office's task directories. Reading needs no desk, so it opens on first use. */
export class Queue {
  readonly layout: Layout;
  /** The last file name seen for an id, which spares a listing. Only ever a hint. */
  readonly namesById = new Map<string, string>();
  /** Ids that a take has found on two live files, which are therefore worth a closer look. */
  readonly doubledIds = new Set<string>();
  /** Each state's entries by path, as they were last read. */
  readonly lastRead = new Map<LiveState, FileCache<Entry>>();
  private opening: Promise<Desk> | undefined;
  private current: Desk | undefined;
  private readonly closeAtExit = (): void => this.close();

  constructor(
    root: string,
    readonly zone: () => string | undefined,
  ) {
    this.layout = layoutOf(root);
    readSharingMarker(this.layout);
  }

  /** The desk, if one has been opened. */
  get openDesk(): Desk | undefined {
    return this.current;
  }

  /** This process's desk; a new one if the last was declared dead. */
  async desk(): Promise<Desk> {
    if (this.current?.isOpen) return this.current;
    this.opening ??= this.open().finally(() => {
      this.opening = undefined;
    });
    return this.opening;
  }

  /** For work that is safe to repeat: if it fails and the desk has been lost, it is done again at a new one. */
  async retryIfDeskLost<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      const desk = await this.desk();
      try {
        return await work();
      } catch (error) {
        // `isOpen` alone may come from a cache.
        if (exists(desk.tmp) && desk.isOpen) throw error;
      }
    }
  }

  /** A file still taken is recovered like that of any desk that is gone. */
  close(): void {
    process.off('exit', this.closeAtExit);
    // The work is done, and a desk that stays is cleared away once this process has ended.
    tolerating(DISK_TROUBLE, () => this.current?.close());
    this.current = undefined;
  }

  private async open(): Promise<Desk> {
    // The old desk's tasks are freed only by its going, so this may not fail in silence.
    this.current?.close();
    this.current = undefined;
    process.off('exit', this.closeAtExit);
    await prepareLayout(this.layout);
    try {
      this.current = new Desk(this.layout);
    } catch (error) {
      // A process that stalls here is taken for dead like any other.
      if (showsDeskRemoved(error)) return this.open();
      throw error;
    }
    process.on('exit', this.closeAtExit);
    return this.current;
  }
}
