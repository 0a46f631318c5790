import path from 'node:path';
import { DISK_TROUBLE, messageOf, tolerating, UsageError } from '../sys/errors.js';
import { exactVersionOf, readBytes, stat } from '../sys/read.js';
import { isSlipFor } from '../sys/suggest.js';
import { makeDirectory, replaceVolatile } from '../sys/write.js';
import { BadFile } from '../task/format/bad-file.js';
import type { Data } from '../task/format/yaml-read.js';

/** `value` is the last good reading, and `problem` is what is wrong with the file now. */
export type Reading<T> = { value?: T; problem?: string; version: string };

/** Where the last good text is kept, so that the commands inside a run agree with the daemon that started it. */
export type Copy = { path: string; isKept(): boolean };

/** A settings file that is read again whenever it has changed. A broken edit keeps the last good settings. */
export class SettingsFile<T> {
  private reading: Reading<T> | undefined;
  private uncopied: Buffer | undefined;

  /** `parse` is given no bytes when the file does not exist. */
  constructor(
    readonly path: string,
    private readonly parse: (bytes: Uint8Array) => T,
    private readonly copy?: Copy,
  ) {}

  read(): Reading<T> {
    const stats = stat(this.path);
    const version = stats ? exactVersionOf(stats) : 'absent';
    if (this.reading?.version !== version) this.reading = { version, ...this.load(stats !== undefined) };
    if (this.uncopied && this.copy?.isKept()) this.keepCopy(this.copy.path, this.uncopied);
    return this.reading;
  }

  get value(): T {
    const { value, problem } = this.read();
    if (value === undefined) throw new UsageError(`${this.path}: ${problem}`);
    return value;
  }

  private load(exists: boolean): Partial<Reading<T>> {
    const lastGood = (): Buffer | undefined => this.copy && readBytes(this.copy.path);
    try {
      const bytes = (exists && readBytes(this.path)) || Buffer.alloc(0);
      if (exists && bytes.length === 0 && lastGood()?.length) {
        throw new BadFile('It is empty, as after a save that failed. Put its text back, or any text if that is meant.');
      }
      const value = this.parse(bytes);
      this.uncopied = bytes;
      return { value };
    } catch (error) {
      // A read that failed may well work next time.
      const again = (error as NodeJS.ErrnoException).syscall !== undefined && { version: 'unread' };
      return { value: this.reading?.value ?? this.tryParse(lastGood()), problem: messageOf(error), ...again };
    }
  }

  private tryParse(bytes: Buffer | undefined): T | undefined {
    try {
      return bytes?.length ? this.parse(bytes) : undefined;
    } catch {
      return undefined;
    }
  }

  private keepCopy(file: string, bytes: Buffer): void {
    this.uncopied = undefined;
    if (bytes.equals(readBytes(file) ?? Buffer.alloc(0))) return;
    tolerating(DISK_TROUBLE, () => {
      makeDirectory(path.dirname(file));
      replaceVolatile(file, bytes.toString());
    });
  }
}

/** Other tools keep keys of their own in these files, so only a near miss counts as a mistake. */
export function refuseMisspeltKeys(data: Data, known: string[]): void {
  for (const key of Object.keys(data).filter((candidate) => !known.includes(candidate))) {
    const meant = known.find((setting) => isSlipFor(key, setting));
    if (meant && key !== 'mode') throw new BadFile(`There is no setting "${key}". Did you mean "${meant}"?`);
  }
}
