// Sorts the files of a checkout that no commit holds: folders that are kept, what intray's commands made, and the run's own.

import fs from 'node:fs';
import path from 'node:path';
import type { LooseFile } from '../../git/clone.js';
import { exists, list } from '../../sys/read.js';
import { moveBetween, removeUnder } from '../../sys/scratch.js';
import { fingerprintOf } from './fingerprint.js';
import type { TakenCheckout } from './taken.js';

/** Ignored folders that `install` fills. Nothing may alter them unnoticed. A `vendor` or `deps` counts only if all of it is ignored. */
const DEPENDENCIES =
  /(^|\/)(node_modules|bower_components|\.?venv|Pods|\.bundle|\.yarn|\.pnp\.[\w.]+|[^/]+\.egg-info|renv\/library|\.terraform|\.dart_tool|vendor\/bundle)(\/|$)|(^|\/)(vendor|deps)$/;
/** Ignored folders that tools keep up to date by themselves. So is any with a CACHEDIR.TAG. */
const CACHES = /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.gradle|\.turbo|\.tox|\.husky\/_)(\/|$)/;

export type SortedFiles = { dependencies: string[]; made: LooseFile[]; own: LooseFile[] };

export async function sortLooseFiles({ checkout, slot, repo }: TakenCheckout): Promise<SortedFiles> {
  slot.refuseIfLost();
  const { head, made = {} } = slot.state;
  const sorted: SortedFiles = { dependencies: [], made: [], own: [] };
  const kept = repo.keep.map((folder) => path.join(checkout.mirror.owner.prefix, folder));
  const files = head ? await checkout.looseFiles(head) : [];
  for (const file of files) {
    const [full, isIgnored] = [path.join(checkout.top, file.path), file.kind === 'ignored'];
    if (isIgnored && kept.some((folder) => `${file.path}/`.startsWith(`${folder}/`))) continue;
    if (isIgnored && DEPENDENCIES.test(file.path) && !CACHES.test(file.path)) {
      // Only what is ignored, since a folder such as .yarn or vendor may hold tracked files too.
      sorted.dependencies.push(file.path);
    } else if (isIgnored && kept.some((folder) => folder.startsWith(`${file.path}/`)) && isFolder(full)) {
      // Only a part of it is kept, so the loop goes on to what is inside.
      files.push(...list(full).map((name) => ({ ...file, path: `${file.path}/${name}` })));
    } else if (!isIgnored || !(CACHES.test(file.path) || (isFolder(full) && exists(path.join(full, 'CACHEDIR.TAG'))))) {
      const isMade = Object.hasOwn(made, file.path) && made[file.path] === (await fingerprintOf([full]));
      sorted[isMade ? 'made' : 'own'].push(file);
    }
  }
  return sorted;
}

const isFolder = (file: string): boolean => fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Runs `work`, and notes what it makes, so that none of that is taken for the run's own. Gives those files. */
export async function making<T>(
  taken: TakenCheckout,
  work: () => Promise<T>,
  own?: LooseFile[],
): Promise<{ value: T; files: SortedFiles }> {
  taken.slot.save({ notMade: (own ?? (await sortLooseFiles(taken)).own).map((file) => file.path) });
  const working = work();
  await Promise.allSettled([working]);
  const files = await noteMade(taken);
  return { value: await working, files };
}

/** Ends `making`, also after a crash. In what it gives, `own` is what was made just now. */
export async function noteMade(taken: TakenCheckout): Promise<SortedFiles> {
  const { slot, checkout } = taken;
  const [notMade, files] = [new Set(slot.state.notMade), await sortLooseFiles(taken)];
  const fresh = files.own.filter((file) => !notMade.has(file.path));
  const made = { ...slot.state.made };
  for (const file of fresh) made[file.path] = await fingerprintOf([path.join(checkout.top, file.path)]);
  slot.save({ made, notMade: undefined });
  if (exists(checkout.gitDirectory))
    checkout.hideFromRun(fresh.filter(({ kind }) => kind === 'new').map((file) => file.path));
  return { ...files, own: fresh };
}

/** Deletes what intray's commands made, and undoes what they changed. Gives the files' paths. */
export async function discardMade(taken: TakenCheckout): Promise<string[]> {
  const { slot, checkout } = taken;
  slot.refuseIfLost();
  if (Object.keys(slot.state.made ?? {}).length === 0 && !slot.state.setUpOn) return [];
  slot.save({ setUpOn: undefined });
  const { made, own } = await sortLooseFiles(taken);
  for (const file of made) removeUnder(checkout.top, file.path);
  await checkout.restore(made.filter(({ kind }) => kind === 'changed').map((file) => file.path));
  // One that the run has changed since, as by building again, is still unlikely to be its work.
  slot.save({
    made: Object.fromEntries(
      Object.entries(slot.state.made ?? {}).filter(([file]) => own.some((other) => other.path === file)),
    ),
  });
  return made.map((file) => file.path);
}

/** Runs `work` while the run's own ignored files are out of sight, so that none can turn a check green. */
export async function withoutOwnFiles<T>(taken: TakenCheckout, own: LooseFile[], work: () => Promise<T>): Promise<T> {
  const { slot, checkout } = taken;
  if (own.length === 0) return work();
  slot.save({ hidden: own.map((file) => file.path), setUpOn: undefined });
  try {
    for (const file of own) moveBetween(checkout.top, path.join(slot.records, 'hidden'), file.path);
    return await work();
  } finally {
    bringBackHidden(taken);
  }
}

export function bringBackHidden({ slot, checkout }: TakenCheckout): void {
  const { hidden, notMade } = slot.state;
  if (!hidden) return;
  // A fault cut `making` short. These must not be taken for its files, which are deleted.
  if (notMade) slot.save({ notMade: [...notMade, ...hidden] });
  slot.refuseIfLost();
  for (const file of hidden) moveBetween(path.join(slot.records, 'hidden'), checkout.top, file);
  slot.save({ hidden: undefined, setUpOn: undefined });
}
