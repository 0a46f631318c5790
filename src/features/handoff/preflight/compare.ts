// What the commands changed: tracked files against the commit, and `results` against those of the checkout,
// or those that the work left.
// The copy starts with no results, so that a build that skips what exists cannot pass by doing nothing.

import fs from 'node:fs';
import path from 'node:path';
import { commitOf, git, namesIn } from '../../../git/git.js';
import { pathspecsOf } from '../../../run/checkouts/results.js';
import { Refusal, tolerating } from '../../../sys/errors.js';
import { readRange, stat, versionOf } from '../../../sys/read.js';
import { readable, withMounts, writable } from '../../../sys/sandbox/sandbox.js';
import { Secrets } from '../../../sys/secrets/mask.js';
import { printable } from '../../../sys/text.js';
import { isJunk } from '../paths.js';
import type { HandoffRepo, HandoffRepos } from '../repos.js';
import { differingFiles, looseResults } from '../work.js';
import type { RepoCopy } from './copy.js';

const MAX_DIFF_BYTES = 64 * 1024;

type TreeSnapshot = {
  tree: string;
  /** By the pattern that names them. */
  results: Map<string, string[]>;
  /** Submodules with changes inside, which a tree does not show. */
  dirty: string[];
};

export type CopyDifference = {
  changed: string[];
  /** Results that are links to something that is not compared. */
  linked: string[];
  /** Results that the checkout has and the copy lacks. */
  notRemade: string[];
  /** Patterns that name no file on either side. */
  unmatched: string[];
  summary: string;
  diff: string;
  isCut: boolean;
};

export async function compare(copy: RepoCopy, before: TreeSnapshot, patterns: string[]): Promise<CopyDifference> {
  const after = await snapshot(copy, copy.top, patterns);
  const unmatched = patterns.filter((pattern) => [before, after].every(({ results }) => !results.get(pattern)?.length));
  const [had, has] = [before, after].map(({ results }) => new Set([...results.values()].flat()));
  const linked = linksOut(copy.top, [...(has ?? [])]);
  if (after.tree === before.tree) {
    const summary = printable(after.dirty.map((name) => `${name}: changed inside`).join('\n'));
    return { changed: after.dirty, linked, notRemade: [], unmatched, summary, diff: '', isCut: false };
  }

  const diff = ['-c', 'core.quotePath=false', 'diff-tree', '-r', '--no-renames', '--ignore-submodules=none'];
  const diffTree = (...options: string[]): Promise<string> =>
    git(copy.top, [...diff, ...options, before.tree, after.tree], {
      sandbox: withMounts(copy.sandbox, writable(copy.scratch)),
    });
  const files = namesIn(await diffTree('-z', '--name-only'));
  const isMissing = (file: string): boolean => !!had?.has(file) && !has?.has(file);
  const patch = path.join(copy.scratch, 'diff');
  await diffTree('--patch', `--output=${patch}`);
  // The commands may have had git run something that left a link there.
  if (!fs.lstatSync(patch).isFile()) throw new Refusal('Its diff could not be read.');
  return {
    changed: [...new Set([...files.filter((file) => !isMissing(file)), ...after.dirty])],
    linked,
    notRemade: files.filter(isMissing),
    unmatched,
    summary: printable(await diffTree('--stat=100', '--stat-count=40')),
    diff: printable(new Secrets().mask(readRange(patch, 0, MAX_DIFF_BYTES).toString())),
    isCut: (stat(patch)?.size ?? 0) > MAX_DIFF_BYTES,
  };
}

/** Git compares where a link points, and not what is there. */
function linksOut(top: string, results: string[]): string[] {
  const root = fs.realpathSync(top);
  return results.filter((file) => {
    const real = tolerating(['ENOENT', 'ENOTDIR', 'ELOOP'], () => fs.realpathSync.native(path.join(root, file)));
    const target = real && path.relative(root, real);
    if (!target || target === path.relative('.', file)) return false;
    return !results.some((other) => other === target || other.startsWith(`${target}/`));
  });
}

/**
 * Records the working tree at `top`. It uses the copy's objects and an index of its own, so the checkout is only read,
 * and what the commands staged makes no difference.
 */
export async function snapshot(copy: RepoCopy, top: string, patterns: string[]): Promise<TreeSnapshot> {
  const isCopy = top === copy.top;
  const env = {
    GIT_DIR: path.join(copy.top, '.git'),
    GIT_WORK_TREE: top,
    GIT_INDEX_FILE: path.join(copy.scratch, isCopy ? 'index-after' : 'index-before'),
  };
  const sandbox = withMounts(copy.sandbox, [...readable(isCopy ? undefined : top), ...writable(copy.scratch)]);
  const run = (...args: string[]): Promise<string> => git(top, args, { env, sandbox });
  await run('read-tree', copy.commit);
  const results = new Map<string, string[]>();
  const untracked = new Set<string>();
  for (const pattern of patterns) {
    const specs = pathspecsOf(path.posix.join(copy.prefix, pattern));
    // Each line is a tag, a space and a file. An untracked file's tag is "?".
    const tagged = namesIn(await run('ls-files', '-z', '-t', '--cached', '--others', '--', ...specs));
    const listed = tagged.filter((line) => !isJunk(line.slice(2)));
    const files = listed.map((line) => line.slice(2));
    results.set(pattern, files);
    for (const line of listed) if (line.startsWith('?')) untracked.add(line.slice(2));
  }
  if (isCopy) await run('add', '--all');
  if (untracked.size > 0) {
    const args = ['--literal-pathspecs', 'add', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'];
    await git(top, args, { env, sandbox, input: [...untracked].join('\0') });
  }
  const dirty = isCopy ? namesIn(await run('diff-files', '-z', '--name-only', '--ignore-submodules=none')) : [];
  return { tree: await run('write-tree'), results, dirty };
}

// A relative path leads out of the copy to the real siblings, and an absolute one even to the real checkout.
// What the commands write there is in no diff, so it is looked for separately.

/** Gives a function that names the listed repositories whose files have changed since. */
export async function watchNeighbours(office: string, repos: HandoffRepos): Promise<() => Promise<string[]>> {
  const watched = [...repos.values()];
  const heads = await Promise.all(watched.map((repo) => commitOf(repo.path, 'HEAD')));
  const look = (): Promise<string[]> =>
    Promise.all(watched.map((repo, index) => fingerprintOf(repo, heads[index] ?? 'HEAD', office)));
  const before = await look();
  return async () => {
    const after = await look();
    return watched.filter((_, index) => before[index] !== after[index]).map(({ name }) => name);
  };
}

async function fingerprintOf(repo: HandoffRepo, head: string, office: string): Promise<string> {
  const { path: checkout, results, plan_dir } = repo;
  const files = [
    ...(await differingFiles(checkout, head)).map((file) => path.join(checkout, file)),
    ...(await looseResults(checkout, results)),
  ];
  // intray itself writes here all the while.
  const own = [path.join(office, 'state'), path.join(office, '_shared')];
  if (plan_dir) own.push(path.resolve(checkout, plan_dir));
  return files
    .filter((file) => !file.endsWith('/') && !own.some((directory) => file.startsWith(`${directory}/`)))
    .map((file) => {
      const stats = stat(file);
      return `${file} ${stats && versionOf(stats)}`;
    })
    .join('\n');
}
