// Throwaway trees in which others' commands run. Nothing here is synced.

import fs from 'node:fs';
import path from 'node:path';
import { GONE, hasCode, NOT_ALLOWED, tolerating } from './errors.js';
import { exists, readRange } from './read.js';
import { makeDirectory, move, remove, removeTree } from './write.js';

/** Makes `file` a symbolic link to `target`, in place of any link that leads elsewhere. */
export function link(target: string, file: string): void {
  const old = tolerating(['ENOENT'], () => fs.readlinkSync(file));
  if (old === target) return;
  if (old !== undefined) remove(file);
  fs.symlinkSync(target, file);
}

/** Copies a file or folder with its modes and times. A link stays a link. */
export function copyTree(source: string, target: string): void {
  makeDirectory(path.dirname(target));
  fs.cpSync(source, target, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
}

/** Moves `file` from under one folder to the same place under another. A link on the way there is not followed. */
export function moveBetween(from: string, to: string, file: string): void {
  const target = path.join(to, file);
  if (!liesUnder(from, file)) return;
  makeDirectoryUnder(to, path.dirname(file));
  removeScratch(target);
  move(path.join(from, file), target);
}

/** Whether `file` exists under `top`, with no link on the way that could lead out of it. It may itself be a link. */
export function liesUnder(top: string, file: string): boolean {
  const folder = path.join(top, path.dirname(file));
  const real = (directory: string): string | undefined => tolerating(GONE, () => fs.realpathSync.native(directory));
  return exists(path.join(top, file)) && real(folder) === path.join(real(top) ?? top, path.dirname(file));
}

export function removeUnder(top: string, file: string): void {
  if (liesUnder(top, file)) removeScratch(path.join(top, file));
}

/** Whether it is an ordinary file, with no link on the way from `top`. */
export function isPlainFileUnder(top: string, file: string): boolean {
  return liesUnder(top, file) && fs.lstatSync(path.join(top, file)).isFile();
}

const LARGEST_TEXT = 64 * 1024 * 1024;

/** The start of a file that a run may have made. A named pipe, or a link into /proc, might never end. */
export function readPlainFile(top: string, file: string): string | undefined {
  if (!isPlainFileUnder(top, file)) return undefined;
  const full = path.join(top, file);
  return readRange(full, 0, Math.min(fs.lstatSync(full).size, LARGEST_TEXT)).toString();
}

/** Replaces whatever is in the way, so that nothing written there can land outside `top`. */
export function makeDirectoryUnder(top: string, relative: string): void {
  makeDirectory(top);
  let directory = top;
  for (const step of relative.split('/').filter((name) => name !== '.' && name !== '')) {
    directory = path.join(directory, step);
    if (fs.lstatSync(directory, { throwIfNoEntry: false })?.isDirectory()) continue;
    remove(directory);
    makeDirectory(directory);
  }
}

/** Sets a file's times, or a link's own. */
export function setTimes(file: string, time: Date): void {
  fs.lutimesSync(file, time, time);
}

/** Deletes it even where a command left read-only folders, as Go's and R's package caches do. */
export function removeScratch(directory: string): void {
  try {
    removeTree(directory);
  } catch (error) {
    if (!hasCode(error, ...NOT_ALLOWED)) throw error;
    unlock(directory);
    removeTree(directory);
  }
}

/** It follows no link. */
function unlock(directory: string): void {
  fs.chmodSync(directory, 0o700);
  for (const entry of fs.readdirSync(directory, { withFileTypes: true })) {
    if (entry.isDirectory()) unlock(path.join(directory, entry.name));
  }
}
