// Other processes move files all the time, so "not there" is an answer here, not an error.
import fs from 'node:fs';
import { tolerating } from './errors.js';
import { freshStats, isReallyFound, unlessGone } from './network/caches.js';

export { unlessGone };

export function list(directory: string): string[] {
  return unlessGone(directory, () => fs.readdirSync(directory)) ?? [];
}

export function stat(file: string): fs.Stats | undefined {
  return freshStats(file, () => unlessGone(file, () => fs.statSync(file, { throwIfNoEntry: false })));
}

/** True for anything that a rename would replace, a dangling link included. */
export function exists(file: string): boolean {
  return isReallyFound(file, () => unlessGone(file, () => fs.lstatSync(file, { throwIfNoEntry: false })));
}

export function readBytes(file: string): Buffer | undefined {
  return unlessGone(file, () => fs.readFileSync(file));
}

/** By way of bytes: Node's own reading of text aborts the process if `close` fails, as it can on a network mount. */
export function readText(file: string): string | undefined {
  // A folder that has the file's name is no such file.
  return tolerating(['EISDIR'], () => readBytes(file))?.toString();
}

/** Undefined for a damaged file too. Its shape is not checked: `readRecord` does that. */
export function readJson<T>(file: string): T | undefined {
  const text = readText(file);
  try {
    return text ? ((JSON.parse(text) as T) ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

/** Changes when a file's content does, and survives a rename. */
export function versionOf(stats: fs.Stats): string {
  return `${stats.ino}:${stats.size}:${stats.mtimeMs}`;
}

/** Also changes with an edit that keeps the size and sets the time back, and with a rename. */
export function exactVersionOf(stats: fs.Stats): string {
  return `${versionOf(stats)}:${stats.ctimeMs}`;
}

/** Up to `length` bytes from `start`; none if the file has gone. */
export function readRange(file: string, start: number, length: number): Buffer {
  const fd = unlessGone(file, () => fs.openSync(file, 'r'));
  if (fd === undefined) return Buffer.alloc(0);
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, length, start));
  } finally {
    fs.closeSync(fd);
  }
}
