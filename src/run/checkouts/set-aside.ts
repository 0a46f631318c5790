// Between tasks, whatever one left in a checkout is moved out of it. It is deleted only when its time is up.

import fs from 'node:fs';
import path from 'node:path';
import type { Workplace } from '../../engine/workplace.js';
import { randomToken } from '../../sys/random.js';
import { exists, list } from '../../sys/read.js';
import { moveBetween, removeUnder } from '../../sys/scratch.js';
import { oneLine } from '../../sys/text.js';
import { remove } from '../../sys/write.js';
import { slugify } from '../../task/name.js';
import { sortLooseFiles } from './loose-files.js';
import type { TakenCheckout } from './taken.js';

/** `named` are the things that may be somebody's work. */
export type SetAside = { directory: string; named: string[] };

export const setAsideOf = (root: string): string => path.join(root, 'work', '_set-aside');

export function newSetAsideFolder({ layout }: Workplace, task: string = 'unknown'): string {
  return path.join(setAsideOf(layout.root), `${slugify(task)}.${randomToken(4)}`);
}

const SELDOM_WORK =
  /(^|\/)(\.DS_Store|\.coverage|coverage|\.nyc_output|\.next|\.cache|\.eslintcache|[^/]*\.(pyc|o|tsbuildinfo))$/;

/** What `setup` or `verify` also makes is a build's output, even where the run has built it again. */
export function mayBeWork({ slot }: TakenCheckout, files: string[]): string[] {
  return files.filter((file) => !Object.hasOwn(slot.state.made ?? {}, file) && !SELDOM_WORK.test(file));
}

/** Leaves only tracked files and kept folders, and no `.git`. `also` are kept whoever made them. Undefined if there was nothing to keep. */
export async function setLeftoversAside(taken: TakenCheckout, also: string[] = []): Promise<SetAside | undefined> {
  const { workplace, slot, checkout } = taken;
  const { task, head } = slot.state;
  const directory = newSetAsideFolder(workplace, task);
  const sorted = await sortLooseFiles(taken);
  const gits = await Promise.all(
    [checkout, ...(await checkout.submodules.all())].map(async (one) => ({
      file: path.relative(checkout.top, path.join(one.top, '.git')),
      commits: await one.commitsLeft(),
    })),
  );
  // With no record of its commit, nothing in it can be told from work.
  const unknown = head ? [] : list(checkout.top).filter((name) => name !== '.git');
  const own = [...sorted.own.map((file) => file.path), ...unknown].filter((file) =>
    exists(path.join(checkout.top, file)),
  );
  const mayHaveBeenWork = mayBeWork(taken, own);
  const beside = list(slot.directory).filter((name) => name !== path.basename(checkout.top));
  const links = beside.filter((name) => fs.lstatSync(path.join(slot.directory, name)).isSymbolicLink());
  const strays = beside.filter((name) => !links.includes(name));

  slot.save({ branch: undefined, tip: undefined, start: undefined, conflicts: undefined, setUpOn: undefined });
  for (const file of [...own, ...also]) moveBetween(checkout.top, directory, file);
  for (const name of strays) moveBetween(slot.directory, path.join(directory, '_beside'), name);
  // Taken whole, since a bundle would lose older stashes.
  for (const { file, commits } of gits) if (commits) moveBetween(checkout.top, directory, file);
  for (const file of [...sorted.made.map((file) => file.path), ...gits.map(({ file }) => file)])
    removeUnder(checkout.top, file);
  for (const name of links) remove(path.join(slot.directory, name));
  slot.save({ made: undefined });

  const named = [
    ...mayHaveBeenWork,
    ...strays.map((name) => `../${name}`),
    ...gits.filter(({ commits }) => commits === 'listed').map(({ file }) => `${file} (stashes or side branches)`),
  ];
  return exists(directory) ? { directory, named } : undefined;
}

export function describeSetAside(aside: SetAside | undefined): string | undefined {
  return aside?.named.length
    ? `Not committed, and set aside in \`${aside.directory}\`: ${listOfFiles(aside.named)}`
    : undefined;
}

const MOST_LISTED = 10;

export function listOfFiles(files: string[]): string {
  const shown = files.slice(0, MOST_LISTED).map((file) => `\`${oneLine(file).replaceAll('`', "'")}\``);
  return shown.join(', ') + (files.length > MOST_LISTED ? ` and ${files.length - MOST_LISTED} more` : '');
}
