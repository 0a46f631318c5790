// A rename whose answer can be believed, and which other hosts can see, on a network filesystem too.
import fs from 'node:fs';
import path from 'node:path';
import { GONE, NOT_ALLOWED, tolerating } from '../errors.js';
import { exists, stat } from '../read.js';
import { cachesMayLie, isDecisive, revalidate } from './caches.js';

export function rename(source: string, target: string): void {
  const inode = cachesMayLie() ? stat(source)?.ino : undefined;
  if (cachesMayLie()) stampDirectoriesOf(isDecisive(source) ? [target, source] : [target]);
  try {
    fs.renameSync(source, target);
  } catch (error) {
    // NFS sends a call again when its reply is lost, and then reports that the repeat failed. The inode tells.
    if (inode === undefined || !exists(target) || exists(source)) throw error;
    revalidate(target);
    if (stat(target)?.ino !== inode) throw error;
  }
}

/** GlusterFS dates a change by the client's clock, but never backwards: a slow host's rename would leave no trace. */
function stampDirectoriesOf(files: string[]): void {
  for (const directory of new Set(files.map((file) => path.dirname(file)))) {
    const now = new Date();
    tolerating([...GONE, ...NOT_ALLOWED], () => fs.utimesSync(directory, now, now));
  }
}
