// Saves V8's compiled code for the next start. Without it, commands are only slower.
import path from 'node:path';
import { DAY } from '../sys/clock.js';
import { list, stat } from '../sys/read.js';
import { remove, writeDurably } from '../sys/write.js';

/** What an older intray or Node saved goes after this long. One that is still in use saves its code again. */
const KEPT_FOR_MS = 30 * DAY;

/** In the first of `files` that can be written. The later ones go, since they would be read ahead of it. */
export async function saveCompiled(files: string[], code: Uint8Array): Promise<void> {
  for (const [index, file] of files.entries()) {
    try {
      await writeDurably(file, code);
      for (const stale of [...files.slice(index + 1), ...oldCodeIn(path.dirname(file))]) remove(stale);
      return;
    } catch {
      // The package may belong to another user.
    }
  }
}

function oldCodeIn(directory: string): string[] {
  return list(directory)
    .filter((name) => name.endsWith('.bin'))
    .map((name) => path.join(directory, name))
    .filter((file) => Date.now() - (stat(file)?.mtimeMs ?? Infinity) > KEPT_FOR_MS);
}
