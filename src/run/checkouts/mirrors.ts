// Finds or makes the office's mirror of a repository. repos.yaml may give one repository several names, say one for each
// of its folders. They share a mirror, and so their branches and their turns at landing.

import path from 'node:path';
import type { Workplace } from '../../engine/workplace.js';
import { fetchOrigin } from '../../git/base.js';
import type { TakeTurn } from '../../git/mirror.js';
import { initMirror, Mirror } from '../../git/mirror.js';
import type { Repository } from '../../git/repository.js';
import { hasOrigin, openRepository } from '../../git/repository.js';
import type { Repo } from '../../office/repos.js';
import { MARK_VARIABLE } from '../../sys/processes/marks.js';
import { digest, randomToken } from '../../sys/random.js';
import { exists, list, readText } from '../../sys/read.js';
import { writeDurably, writeVolatile } from '../../sys/write.js';
import { slugify } from '../../task/name.js';
import { underWork } from '../place.js';
import { inTurn } from '../turns.js';

export const mirrorsOf = (root: string): string => path.join(root, 'work', '_mirrors');

/** Up to date with the owner's branches. */
export async function openMirror(
  workplace: Workplace,
  repo: Pick<Repo, 'name' | 'path'>,
  signal?: AbortSignal,
): Promise<Mirror> {
  const owner = await openRepository(repo.path);
  const directory =
    mirrorOf(workplace, owner) ??
    (await inTurn(workplace, 'mirrors', signal, () => makeMirror(workplace, repo, owner)));
  const takeTurn: TakeTurn = (work) => inTurn(workplace, `mirror.${path.basename(directory)}`, undefined, work);
  const mirror = new Mirror(directory, owner, takeTurn, {
    [MARK_VARIABLE]: `${(await workplace.queue.desk()).name}.git`,
  });
  await mirror.update(signal);
  return mirror;
}

/** For the .git of a checkout, that of the owner's repository. */
export function sourceOf(gitDirectory: string): string | undefined {
  const objects = readText(path.join(gitDirectory, 'objects/info/alternates'))?.trim();
  return objects && readText(path.join(objects, '../source'));
}

export function mirrorOf({ layout }: Workplace, owner: Repository): string | undefined {
  const directories = list(mirrorsOf(layout.root)).map((name) => path.join(mirrorsOf(layout.root), name));
  return directories.find((directory) => readText(path.join(directory, 'source')) === owner.gitDirectory);
}

/** A mirror that has the name already is of this repository before it was moved, or cloned anew. */
async function makeMirror(workplace: Workplace, repo: Pick<Repo, 'name'>, owner: Repository): Promise<string> {
  const made = mirrorOf(workplace, owner);
  if (made) return made;
  const directory = path.join(underWork(workplace.office, '_mirrors'), `${slugify(repo.name)}.git`);
  if (!exists(path.join(directory, 'source'))) await initMirror(directory, owner.objectFormat);
  await writeDurably(path.join(directory, 'source'), owner.gitDirectory);
  return directory;
}

/**
 * Fetches from origin, if there is one, and updates the mirror. A fetch that began after this call serves it too,
 * so however many runs queue at a slow origin, none waits for more than two.
 */
export async function fetchShared(
  workplace: Workplace,
  mirror: Mirror,
  branches: string[],
  signal?: AbortSignal,
  onWait?: () => void,
): Promise<void> {
  if (!hasOrigin(mirror.owner)) return;
  const note = path.join(mirror.directory, `last-fetch-${digest(branches.join(' '), 6)}`);
  const onArrival = readText(note)?.replace(ENDED, '');
  const fetchUnlessDone = async (): Promise<void> => {
    const last = readText(note);
    if (last?.endsWith(ENDED) && last !== `${onArrival}${ENDED}`) return;
    const token = randomToken();
    writeVolatile(note, token);
    await fetchOrigin(mirror, branches, signal).finally(
      () => signal?.aborted || writeVolatile(note, `${token}${ENDED}`),
    );
  };
  await inTurn(workplace, `fetch.${mirror.name}`, signal, fetchUnlessDone, onWait);
  await mirror.update(signal);
}

const ENDED = ' ended';
