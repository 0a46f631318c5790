// What a change holds, against its base.

import { plural } from '../sys/text.js';
import { namesIn } from './git.js';
import type { Mirror } from './mirror.js';

export type Size = { files: number; insertions: number; deletions: number };

// The owner's settings must not hide a file, run a program or colour the text.
const DIFF = [
  '-c',
  'core.quotePath=false',
  'diff',
  '--no-ext-diff',
  '--no-textconv',
  '--no-color',
  '--find-renames',
  '--ignore-submodules=none',
];

export function diffOf(mirror: Mirror, from: string, to: string): Promise<string> {
  return mirror.git([...DIFF, '--src-prefix=a/', '--dst-prefix=b/', from, to]);
}

/** A line for each file, up to `mostFiles`, and then the sums. */
export async function diffstatOf(
  mirror: Mirror,
  from: string,
  to: string,
  mostFiles?: number,
): Promise<{ stat: string; size: Size }> {
  const stat = await mirror.git([
    ...DIFF,
    `--stat=110,80${mostFiles ? `,${mostFiles}` : ''}`,
    '--stat-graph-width=20',
    from,
    to,
  ]);
  const sums = stat.slice(stat.lastIndexOf('\n') + 1);
  const count = (noun: string): number => Number(new RegExp(`(\\d+) ${noun}`).exec(sums)?.[1] ?? 0);
  return { stat, size: { files: count('file'), insertions: count('insertion'), deletions: count('deletion') } };
}

export function describeSize({ files, insertions, deletions }: Size): string {
  return `${plural(files, 'file')}, +${insertions} -${deletions}`;
}

const MOST_COMMITS_TRIED = 50;

/** The commit of `base` by which it holds all the work of `tip`, merged or squashed. Undefined if there is none. */
export async function commitThatHolds(
  mirror: Mirror,
  base: string,
  tip: string,
  from: string,
): Promise<string | undefined> {
  if (await mirror.contains(base, tip)) return base;
  const files = namesIn(await mirror.git(['diff', '--name-only', '--no-renames', '-z', from, tip]));
  if (files.length === 0) return undefined;
  // A squash touches every one of the files. Later commits may have changed them again.
  const args = [
    'rev-list',
    '--first-parent',
    `--max-count=${MOST_COMMITS_TRIED}`,
    base,
    '--not',
    tip,
    '--',
    `:(literal)${files[0]}`,
  ];
  const touching = (await mirror.git(args)).split('\n').filter(Boolean);
  for (const commit of touching.length > 0 ? new Set([base, ...touching]) : []) {
    // Only the work since `from` is merged. Else one that undoes a squashed change would seem to be in already.
    const sinceFrom = await mirror.makeCommit(`${commit}^{tree}`, [from], 'The files of the base');
    const merged = await mirror.ask(['merge-tree', '--write-tree', '--no-messages', sinceFrom, tip]);
    if (merged && merged === (await mirror.git(['rev-parse', `${commit}^{tree}`]))) return commit;
  }
  return undefined;
}
