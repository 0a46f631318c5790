// Throwaway trees in which others' commands run. Nothing here is synced.
import fs from 'node:fs';
import path from 'node:path';
import { hasCode, NOT_ALLOWED, tolerating } from './errors.js';
import { remove, removeTree } from './write.js';

/** Makes `file` a symbolic link to `target`, in place of any link that leads elsewhere. */
export function link(target: string, file: string): void {
  const old = tolerating(['ENOENT'], () => fs.readlinkSync(file));
  if (old === target) return;
  if (old !== undefined) remove(file);
  fs.symlinkSync(target, file);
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
