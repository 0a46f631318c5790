// Nobody pulls in an unattended checkout, so without a fetch new work would start from ever older code.
import path from 'node:path';
import { SECOND } from '../../sys/clock.js';
import { randomToken } from '../../sys/random.js';
import { readText } from '../../sys/read.js';
import { writeVolatile } from '../../sys/write.js';
import { git, tryGit } from '../git.js';
import type { WorktreePlan } from './open.js';

const FETCH_TIMEOUT_MS = 30 * SECOND;
const ENDED = ' ended';

/**
 * Call before waiting for the turn, and call the result in it. A fetch that began and ended in between serves this run too,
 * so however many runs queue at a slow origin, none waits for more than two.
 */
export function fetchOwed(
  { repo, home }: WorktreePlan,
  log: (line: string) => void,
  signal: AbortSignal,
): () => Promise<void> {
  const note = path.join(home, '.last-fetch');
  const onArrival = readText(note)?.replace(ENDED, '');
  return async () => {
    const last = readText(note);
    if (last?.endsWith(ENDED) && last !== `${onArrival}${ENDED}`) return;
    if ((await tryGit(repo, ['remote', 'get-url', 'origin'])) === undefined) return;
    const token = randomToken();
    writeVolatile(note, token);
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), FETCH_TIMEOUT_MS);
    await git(repo, ['fetch', '--quiet', 'origin'], { signal: AbortSignal.any([signal, patience.signal]) })
      .catch((error: Error) => log(`! Going on with what was fetched before. ${error.message}`))
      .finally(() => clearTimeout(timer));
    if (!signal.aborted) writeVolatile(note, `${token}${ENDED}`);
  };
}
