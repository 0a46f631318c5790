import type { Stats } from 'node:fs';
import path from 'node:path';
import { BadFile, DISK_TROUBLE, messageOf, NOT_ALLOWED, tolerating, UsageError } from '../sys/errors.js';
import { exactVersionOf, readBytes, stat } from '../sys/read.js';
import { isMisspellingOf } from '../sys/text.js';
import { makeDirectory, replaceVolatile } from '../sys/write.js';
import type { Data } from '../task/format/yaml-read.js';

/** `value` is the last good reading, and `problem` is what is wrong with the file now. */
type Reading<T> = { value?: T; problem?: string; version: string };

/** Where the last good text is. A daemon keeps it up to date, so that the commands inside a run agree with it. */
type Copy = { path: string; isInDaemon(): boolean };

/** What is in the way of the last good copy must not be in the way of the settings. */
const COPY_TROUBLE = [...NOT_ALLOWED, 'EISDIR', 'ENOTDIR', 'EEXIST'];

/** A settings file that is read again whenever it has changed. A broken edit keeps the last good settings. */
export class SettingsFile<T> {
  private reading: Reading<T> | undefined;
  private uncopied: Buffer | undefined;

  /** `parse` is given no bytes when the file does not exist. */
  constructor(
    readonly path: string,
    private readonly parse: (bytes: Uint8Array) => T,
    private readonly copy: Copy,
  ) {}

  read(): Reading<T> {
    const stats = stat(this.path);
    const version = stats ? exactVersionOf(stats) : 'absent';
    if (this.reading?.version !== version) this.reading = { version, ...this.load(stats) };
    if (this.uncopied && this.copy.isInDaemon()) this.keepCopy(this.copy.path, this.uncopied);
    return this.reading;
  }

  get value(): T {
    const { value, problem } = this.read();
    if (value === undefined) throw new UsageError(`${this.path}: ${problem}`);
    return value;
  }

  private load(stats: Stats | undefined): Partial<Reading<T>> {
    const lastGood = (): Buffer | undefined => tolerating(COPY_TROUBLE, () => readBytes(this.copy.path));
    try {
      if (stats && !stats.isFile()) throw new BadFile('It is not a plain file. Move it away.');
      const bytes = (stats && readBytes(this.path)) || Buffer.alloc(0);
      if (stats && bytes.length === 0 && lastGood()?.length) {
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
    tolerating([...DISK_TROUBLE, ...COPY_TROUBLE], () => {
      if (bytes.equals(readBytes(file) ?? Buffer.alloc(0))) return;
      makeDirectory(path.dirname(file));
      replaceVolatile(file, bytes.toString());
    });
  }
}

const letters = (key: string): string => key.toLowerCase().replaceAll(/[ _-]/g, '');

/** Other tools keep keys of their own in these files, so only a near miss counts as a mistake. */
export function refuseMisspeltKeys(data: Data, known: string[]): void {
  for (const key of Object.keys(data).filter((candidate) => !known.includes(candidate))) {
    const meant = known.find((setting) => isMisspellingOf(letters(key), letters(setting)));
    if (meant && key !== 'mode') throw new BadFile(`There is no setting "${key}". Did you mean "${meant}"?`);
  }
}
