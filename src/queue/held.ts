// A task in this process's hands, from take to put.
import fs from 'node:fs';
import { NameMender, openBeforeReplacing, statOfReplaced } from '../sys/network/replaced-files.js';
import { readBytes, stat, versionOf } from '../sys/read.js';
import { move, remove } from '../sys/write.js';
import { patchFrontmatter } from '../task/format/yaml-edit.js';
import { type State, type Task, textOf } from '../task/task.js';
import { type Desk, DeskLost } from './desk.js';
import { type Content, readContent, unlessFaulty } from './entry.js';
import { type Claim, takenFileName } from './file-names.js';
import { moveUnderFreeName, place } from './place.js';
import type { Queue } from './queue.js';

/** People touch taken files: they edit them, and move or delete them. */
type FileCondition = 'intact' | 'changed' | 'gone';

export class Held {
  readonly path: string;
  /** How many rewrites have landed. */
  rewrites = 0;
  private readonly mender: NameMender;
  private stats: fs.Stats | undefined;
  private content: string | Uint8Array | undefined;
  /** The file as it was taken. A slow copy goes on writing to it even after a rewrite has replaced it. */
  private original: { fd: number; inode: number; version: string } | undefined;

  constructor(
    private readonly queue: Queue,
    readonly desk: Desk,
    readonly name: string,
    readonly claim: Claim,
  ) {
    this.path = `${queue.layout.doing}/${takenFileName(name, claim)}`;
    this.mender = new NameMender(this.path, () =>
      this.original?.inode === this.stats?.ino ? undefined : this.original?.inode,
    );
    desk.takes.add(claim.take);
  }

  /** The file as it is now, as a task in `state`. Later changes are measured from this reading. */
  read(state: State = this.claim.from): Content | undefined {
    const found = unlessFaulty(readContent(this.path, { name: this.name, state, zone: this.queue.zone() }));
    this.stats = found?.stats;
    this.content = found?.task && textOf(found.task);
    return found;
  }

  condition(): FileCondition {
    if (this.mender.showsReplacedFile()) return this.originalHasChanged() ? 'changed' : 'intact';
    const now = stat(this.path);
    if (!now || !this.stats) return 'gone';
    // A touch, or a save that changed nothing, is no reason to throw a run away.
    const isSame = (): boolean =>
      now.size === this.stats?.size && !!readBytes(this.path)?.equals(Buffer.from(this.content ?? ''));
    if (versionOf(now) !== versionOf(this.stats) && !isSame()) return 'changed';
    this.stats = now;
    return this.originalHasChanged() ? 'changed' : 'intact';
  }

  /** Replaces the file's text, unless a person has touched it. Throws DeskLost behind the fence. */
  async rewrite(task: Task): Promise<FileCondition> {
    // A matching take tells recovery to go by `status:`, which is out of date in a file that a person has moved.
    const take = task.header.status === task.state ? this.claim.take : `${this.claim.take}-moved`;
    const document = patchFrontmatter(task.document, { take });
    const condition = await this.replaceWith(textOf({ ...task, document }), () => this.condition());
    if (condition === 'intact') await this.mend();
    return condition;
  }

  /** Writes the same text again if the file server has lost track of it. Only the owner can, and only before the put. */
  mend(): Promise<void> {
    const check = (): FileCondition => (this.mender.showsReplacedFile() ? 'intact' : 'changed');
    return this.mender.mend(() => this.content && this.replaceWith(this.content, check));
  }

  /** Text that still arrives in the old file can then be noticed. */
  private keepOriginal(): void {
    if (this.original || !this.stats) return;
    const fd = openBeforeReplacing(this.path);
    if (fd !== undefined) this.original = { fd, inode: this.stats.ino, version: versionOf(this.stats) };
  }

  /** Brings text that arrived in the replaced file back into the task. */
  async restoreLateText(): Promise<void> {
    const { original } = this;
    if (!original || !this.originalHasChanged()) return;
    const stats = fs.fstatSync(original.fd);
    if (this.mender.showsReplacedFile() || stats.ino !== stat(this.path)?.ino) {
      const bytes = Buffer.alloc(stats.size);
      fs.readSync(original.fd, bytes, 0, stats.size, 0);
      await this.replaceWith(bytes, () => (stat(this.path) ? 'intact' : 'gone'));
    }
    original.version = versionOf(stats);
  }

  /** Ends the hold. Gives the file's new path once the move is durable, or undefined if it has gone. */
  async put(state: State, name: string = this.name): Promise<string | undefined> {
    return place(this.queue.layout, this.path, state, name).finally(() => this.release());
  }

  /** Ends the hold with the file untouched. Not synced: after a crash it is here or in doing/, and recovered. */
  putBack(): string | undefined {
    try {
      return moveUnderFreeName(this.path, this.queue.layout[this.claim.from], this.name);
    } finally {
      this.release();
    }
  }

  /** Stops looking after the file. If it is still in doing/, recovery deals with it. */
  release(): void {
    this.desk.takes.delete(this.claim.take);
    this.closeOriginal();
  }

  private closeOriginal(): void {
    // The last close of a replaced file frees its blocks, which is slow enough to do off this thread.
    if (this.original) fs.close(this.original.fd, () => {});
    this.original = undefined;
  }

  private async replaceWith(content: string | Uint8Array, check: () => FileCondition): Promise<FileCondition> {
    const draft = await this.desk.draft(content, this.stats && this.stats.mode & 0o777);
    const written = stat(draft);
    this.keepOriginal();
    const condition = check();
    if (condition !== 'intact') {
      // What was opened may be an editor's new file.
      if (this.rewrites === 0) this.closeOriginal();
      remove(draft);
      return condition;
    }
    if (this.original && this.stats && this.rewrites === 0) this.original.version = versionOf(this.stats);
    if (!move(draft, this.path)) throw new DeskLost();
    [this.stats, this.content] = [written, content];
    this.rewrites++;
    this.mender.noteRewrite();
    return condition;
  }

  /** Until a rewrite has replaced it, the original is the file itself. */
  private originalHasChanged(): boolean {
    const { original } = this;
    const stats = original && statOfReplaced(original.fd);
    return !!stats && stats.ino !== this.stats?.ino && versionOf(stats) !== original?.version;
  }
}
