// Tells whether files have been touched, without reading them.

import fs from 'node:fs';
import { yieldToEventLoop } from '../../sys/clock.js';
import { GONE, NOT_ALLOWED, tolerating } from '../../sys/errors.js';
import { list } from '../../sys/read.js';

const UNSEEN = [...GONE, ...NOT_ALLOWED];

/** Changes when a file at or under one of `paths` is added, removed or written. Names that match `skip` do not count. */
export async function fingerprintOf(paths: string[], skip?: RegExp): Promise<string> {
  const pending = [...paths];
  let [files, sum] = [0, 0];
  for (let seen = 1, file = pending.pop(); file !== undefined; seen++, file = pending.pop()) {
    if (seen % 2000 === 0) await yieldToEventLoop();
    const stats = tolerating(UNSEEN, () => fs.lstatSync(file));
    if (stats?.isDirectory()) {
      for (const name of tolerating(NOT_ALLOWED, () => list(file)) ?? [])
        if (!skip?.test(name)) pending.push(`${file}/${name}`);
    } else if (stats) {
      // The ctime sees an edit that was backdated. But pnpm and uv change it whenever they link the file elsewhere.
      const time = stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs;
      [files, sum] = [files + 1, (sum + Math.round(time * 1000) + stats.size) % 2 ** 52];
    }
  }
  return `${files}.${sum}`;
}
