// What a run's commits must be before the mirror takes them: nothing plain where a filter belongs, and nothing that
// points to content or to a submodule's commit that nobody else has.

import path from 'node:path';
import { Refusal } from '../sys/errors.js';
import { stat } from '../sys/read.js';
import { oneLine } from '../sys/text.js';
import { remove } from '../sys/write.js';
import type { Clone } from './clone.js';
import { failsOn, filtersOf, isAttributesFile, isLacking, mayBeFiltered } from './filters.js';
import type { Git } from './git.js';
import { namesIn, shortCommit } from './git.js';
import { collectLfs, INSTALL_LFS, pointersIn } from './lfs.js';
import type { Mirror } from './mirror.js';
import type { Source } from './owners-submodules.js';
import { firstNewSource, sourceOf, sourcesIn } from './owners-submodules.js';
import { declaredIn, submoduleMirror, supplyCommit } from './submodule-mirror.js';

/** Work that its author must mend. It stays in the checkout. */
export class UnfitWork extends Refusal {
  constructor(cause: string, remedy: string) {
    super(`${cause} ${remedy}`);
  }
}

export function unlessUnfit(error: unknown): undefined {
  if (!(error instanceof UnfitWork)) throw error;
  return undefined;
}

/** A file as one commit leaves it. `before` is what it held in the commit's parents. */
type Entry = { commit: string; path: string; mode: string; blob: string; before: string[] };

const GITLINK = '160000';
const isFile = ({ mode }: Entry): boolean => mode.startsWith('100');
const quoted = (file: string): string => `\`${oneLine(file).replaceAll('`', "'")}\``;

/** `commit` is still only in the run's git. Stores the Git LFS content that it adds, or throws UnfitWork. */
export async function admitCommits(checkout: Clone, commit: string, known: string | undefined): Promise<void> {
  const { mirror, top } = checkout;
  // The run may have fetched and merged a newer base.
  const bases = [...mirror.refs.keys()].flatMap((ref) => /^refs\/bases\/named\/(.*)/.exec(ref)?.[1] ?? []);
  const old = [...(known ? [known] : []), ...bases.map((name) => `refs/remotes/origin/${name.replaceAll('%2F', '/')}`)];
  const range = ['--ignore-missing', commit, '--not', '--alternate-refs', ...old];
  const entries = await entriesIn(checkout, range);
  const undo = howToUndo(known);

  for (const entry of entries.filter(({ mode }) => mode === GITLINK)) {
    const declared = await declaredIn((args) => checkout.runsGit(args), entry.commit);
    const one = declared.find((other) => other.path === entry.path);
    if (one && checkout.confinement) await refuseNewSources(mirror, [sourceOf(one)], known);
    if (one && !(await supplyCommit(submoduleMirror(mirror, one), one.pointer, checkout.signal))) continue;
    throw new UnfitWork(
      `A commit points the submodule ${quoted(entry.path)} at ${shortCommit(entry.blob)}, which only this checkout has.`,
      `${undo} A change to a submodule belongs in a task in its own repository.`,
    );
  }

  const files = [...new Set(entries.map((entry) => entry.path))];
  if (!entries.some(isFile) || !mayBeFiltered(mirror.owner, top, files)) return;
  // A commit that drops the attribute does not make a secret fit to be seen.
  const states = entries.filter((entry) => isAttributesFile(entry.path)).map((entry) => entry.commit);
  const filtered = await filtersIn(checkout, new Set([...(known ? [known] : []), ...states, commit]), files);
  const hasFilter = (entry: Entry, filter: string): boolean => !!filtered.get(filter)?.has(entry.path);
  for (const filter of filtered.keys()) {
    const under = entries.filter((entry) => hasFilter(entry, filter));
    // What was only moved is stored as it should be. A blob that these commits brought is found where it first came.
    const stored = (entry: Entry): boolean =>
      under.some(({ commit, before }) => commit === entry.commit && before.includes(entry.blob));
    const written = under.filter((entry) => isFile(entry) && !stored(entry)).map((entry) => entry.path);
    await refuseUnfiltered(checkout, filter, written, undo);
  }

  if (!filtered.has('lfs')) return;
  const pointers = await pointersIn((args, options) => checkout.runsGit(args, options), range);
  for (const entry of entries.filter((one) => hasFilter(one, 'lfs'))) {
    const hash = pointers.get(entry.blob);
    if (!hash || (await collectLfs(mirror, checkout.gitDirectory, hash))) continue;
    throw new UnfitWork(`The Git LFS content of ${quoted(entry.path)} is missing or damaged.`, undo);
  }
}

/** Once the mirror has `commit`, and before any ref does. A confined run's own git can be made to say anything of it. */
export async function admitFetched({ mirror, confinement }: Clone, commit: string, known?: string): Promise<void> {
  if (confinement) await refuseNewSources(mirror, await sourcesIn(mirror, commit), known);
}

async function refuseNewSources(mirror: Mirror, sources: Source[], known: string | undefined): Promise<void> {
  const source = await firstNewSource(mirror, sources, known);
  if (!source) return;
  throw new UnfitWork(
    `A commit adds the submodule ${quoted(source.name)}, or changes its name, folder or address, which a run in a sandbox may not.`,
    `${howToUndo(known)} That is for a person, or a role with "sandbox: off".`,
  );
}

function howToUndo(known: string | undefined): string {
  return `Take it out of every commit${known ? `: git reset ${shortCommit(known)}, and commit the rest again` : ''}.`;
}

/** For files that intray is about to commit for a run. Call `looseFiles` first. */
export async function admitFiles(checkout: Clone, files: string[]): Promise<void> {
  const present = files.filter((file) => stat(path.join(checkout.top, file))?.isFile());
  if (present.length === 0 || !mayBeFiltered(checkout.mirror.owner, checkout.top, files)) return;
  const git: Git = (args, options) => checkout.git(args, options);
  const found = [...(await filtersOf(git, present, true)), ...(await filtersOf(git, present, false))];
  for (const [filter, under] of byFilter(found))
    await refuseUnfiltered(checkout, filter, [...under], 'Undo the change to it.');
}

/**
 * For a checkout at the commit that would land `tip` on `base`.
 * A path may have been given its filter only after the branch wrote it.
 */
export async function admitLanding(checkout: Clone, base: string, tip: string): Promise<void> {
  const { mirror, top } = checkout;
  const git: Git = (args, options) => checkout.git(args, options);
  const files = namesIn(await git(['diff-index', '--cached', '--name-only', '--diff-filter=AM', '-z', base]));
  if (files.length === 0 || !mayBeFiltered(mirror.owner, top, files)) return;
  for (const [file, filter] of await filtersOf(git, files, true)) {
    if (filter === 'lfs' || !isLacking(mirror.owner, filter)) continue;
    const writer = await mirror.git(['rev-list', '--max-count=1', tip, '--not', base, '--', `:(literal)${file}`]);
    if (!writer || (await filtersIn(checkout, new Set([writer]), [file])).has(filter)) continue;
    throw new Refusal(
      `It has ${quoted(file)} as plain text, which must now go through git's filter ${quoted(filter)}. ` +
        `Commit that file to its branch anew in ${mirror.owner.top}, with the base merged in.`,
    );
  }
}

async function refuseUnfiltered(checkout: Clone, filter: string, files: string[], undo: string): Promise<void> {
  const { owner } = checkout.mirror;
  const git: Git = (args, options) => checkout.git(args, options);
  const [file] = files;
  if (!file || !(isLacking(owner, filter) || (filter !== 'lfs' && (await failsOn(git, owner, filter, file))))) return;
  const more = new Set(files).size > 1 ? `, and ${new Set(files).size - 1} more,` : '';
  throw new UnfitWork(
    `${quoted(file)}${more} must go through git's filter ${quoted(filter)}, which this checkout lacks, so it would be stored as plain text.`,
    `${undo} ${filter === 'lfs' ? INSTALL_LFS : `That file can be changed only where the filter works, as in ${owner.top}.`}`,
  );
}

/** Oldest first. Of a merge, only what differs from all its parents. */
async function entriesIn(checkout: Clone, range: string[]): Promise<Entry[]> {
  const shown = ['--format=%H', '--raw', '-c', '--root', '-z', '--no-abbrev', '--topo-order', '--reverse'];
  const plainly = ['--no-renames', '--no-color', '--no-show-signature', '--ignore-submodules=none'];
  const fields = namesIn(await checkout.runsGit(['log', ...shown, ...plainly, ...range, '--']));
  const entries: Entry[] = [];
  for (let index = 0, commit = ''; index < fields.length; index++) {
    const field = fields[index]?.trim() ?? '';
    const parents = /^:*/.exec(field)?.[0].length ?? 0;
    // A mode for each parent and for the commit, and then their blobs.
    const words = field.slice(parents).split(' ');
    const [mode = '', blob = '', before] = [words[parents], words.at(-2), words.slice(parents + 1, -2)];
    if (parents > 0) entries.push({ commit, path: fields[++index] ?? '', mode, blob, before });
    else commit = field || commit;
  }
  return entries;
}

/** For each filter, those of `files` that it applies to in any of `commits`. */
async function filtersIn(checkout: Clone, commits: Set<string>, files: string[]): Promise<Map<string, Set<string>>> {
  const index = path.join(checkout.gitDirectory, 'intray-attributes');
  const git: Git = (args, options) => checkout.runsGit(args, { ...options, env: { GIT_INDEX_FILE: index } });
  const found: [string, string][][] = [];
  for (const commit of commits) {
    await git(['read-tree', '--no-recurse-submodules', commit]);
    found.push(await filtersOf(git, files, true));
  }
  remove(index);
  return byFilter(found.flat());
}

function byFilter(found: [file: string, filter: string][]): Map<string, Set<string>> {
  const files = new Map<string, Set<string>>();
  for (const [file, filter] of found) files.set(filter, (files.get(filter) ?? new Set<string>()).add(file));
  return files;
}
