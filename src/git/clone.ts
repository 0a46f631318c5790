// A private clone on the mirror. It has two git directories. The run's is `.git`, and is new for each task. The daemon's
// lies outside it, so that nothing which a run does to its index, excludes or settings can hide a file from a check.

import path from 'node:path';
import { MINUTE, withTimeLimit } from '../sys/clock.js';
import { exists, readText } from '../sys/read.js';
import type { Sandbox } from '../sys/sandbox/sandbox.js';
import { withMounts, writable } from '../sys/sandbox/sandbox.js';
import { copyTree, liesUnder } from '../sys/scratch.js';
import { append, makeDirectory, remove, removeTree, writeVolatile } from '../sys/write.js';
import type { GitOptions } from './git.js';
import { git, namesIn, withSettings } from './git.js';
import { borrowObjects, looseRef, removeTraps, writeGitDirectory } from './git-directory.js';
import { type Mirror, removeLocks } from './mirror.js';
import { QUIET_SETTINGS } from './repository.js';
import { gitDirectoryOf } from './submodule-mirror.js';

/** What no commit holds as it is. A folder that is ignored whole is one entry, and so is a repository inside this one. */
export type LooseFile = { path: string; kind: 'changed' | 'new' | 'ignored'; isInSubmodule?: true };

/** A named pipe in a run's git directory would hang git for ever. */
export const RUNS_GIT_LIMIT_MS = 5 * MINUTE;

export class Clone {
  /** Set if what is in it may have been written by a confined run. It must show the checkout and the mirror. */
  sandbox: Sandbox | undefined;

  /** `excludes` are patterns that both git directories ignore, besides the owner's. */
  constructor(
    readonly top: string,
    readonly daemonsDirectory: string,
    readonly mirror: Mirror,
    protected readonly excludes: string[],
    readonly signal: AbortSignal,
    private readonly parent?: Clone,
  ) {}

  /** The run's. Its git may move a submodule's into the parent's. */
  get gitDirectory(): string {
    const [named, parents] = [this.parent && gitDirectoryOf(this.top), this.parent?.gitDirectory];
    const isMoved = named?.startsWith(`${parents}/`) && liesUnder(parents ?? '', path.relative(parents ?? '', named));
    const directory = named && isMoved ? named : path.join(this.top, '.git');
    if (this.confinement) removeTraps(directory);
    return directory;
  }

  /** A submodule is in its parent's. */
  get confinement(): Sandbox | undefined {
    return this.parent ? this.parent.confinement : this.sandbox;
  }

  /** The daemon's git. What it writes goes straight into the mirror. */
  git(args: readonly string[], options: GitOptions = {}): Promise<string> {
    const env = {
      GIT_DIR: this.daemonsDirectory,
      GIT_WORK_TREE: this.top,
      GIT_OBJECT_DIRECTORY: path.join(this.mirror.directory, 'objects'),
      // Lets `status` save what it has learned of the files' times.
      GIT_OPTIONAL_LOCKS: '1',
      GIT_LFS_SKIP_SMUDGE: '0',
    };
    const writesObjects = args[0] === 'merge' || args[0] === 'write-tree';
    const sandbox = withMounts(
      this.confinement,
      writable(this.daemonsDirectory, writesObjects ? env.GIT_OBJECT_DIRECTORY : undefined),
    );
    const all = { ...this.mirror.env, ...withSettings(QUIET_SETTINGS), ...env };
    return git(this.top, args, { ...options, env: all, sandbox }).finally(
      () => sandbox && removeTraps(this.daemonsDirectory),
    );
  }

  /** The run's git, without its hooks. */
  async runsGit(args: readonly string[], { input, env: more }: GitOptions = {}): Promise<string> {
    const env = {
      ...more,
      ...this.mirror.env,
      ...withSettings({ ...QUIET_SETTINGS, 'core.fsmonitor': 'false' }),
      GIT_DIR: this.gitDirectory,
      GIT_WORK_TREE: this.top,
    };
    return (
      await withTimeLimit(RUNS_GIT_LIMIT_MS, undefined, (signal) =>
        git(this.top, args, { env, input, signal, sandbox: this.confinement }),
      )
    ).value;
  }

  /** Call first. The office may have been moved, and a git that was killed leaves its locks. */
  async open(): Promise<void> {
    makeDirectory(this.top);
    const [directory, blank] = [this.daemonsDirectory, path.join(this.daemonsDirectory, 'blank')];
    if (!exists(path.join(blank, 'made'))) {
      // git finds out here what the filesystem can do. Both git directories begin with its findings.
      const args = ['init', '--quiet', '--template=', `--object-format=${this.mirror.owner.objectFormat}`, blank];
      removeTree(blank);
      await git(this.top, args, { env: { ...this.mirror.env, GIT_DEFAULT_REF_FORMAT: 'files' } });
      writeVolatile(path.join(blank, 'made'), '');
    }
    removeLocks(directory);
    for (const file of ['MERGE_HEAD', 'MERGE_MSG']) remove(path.join(directory, file));
    // git-lfs keeps a copy there of each file that git has looked at.
    removeTree(path.join(directory, 'lfs'));
    this.write(directory, 'ref: refs/heads/none', [['rerere.enabled', 'false']]);
    if (!exists(this.gitDirectory)) return;
    removeLocks(this.gitDirectory);
    borrowObjects(this.gitDirectory, this.mirror);
  }

  /** In the run's git. */
  async commitOf(ref: string): Promise<string | undefined> {
    const args = ['rev-parse', '--verify', '--quiet', `${ref}^{commit}`];
    return looseRef(this.gitDirectory, ref) ?? this.runsGit(args).catch(() => undefined);
  }

  get isMerging(): boolean {
    return exists(path.join(this.gitDirectory, 'MERGE_HEAD'));
  }

  /** New files that the run has staged, or a merge has. They may be ones that git would otherwise ignore. */
  async stagedAdditions(): Promise<string[]> {
    const added = await this.runsGit([
      'diff-index',
      '--cached',
      '--name-only',
      '--no-renames',
      '--diff-filter=A',
      '-z',
      'HEAD',
    ]);
    return namesIn(added).filter((file) => exists(path.join(this.top, file)));
  }

  /** Keeps the run's own `git add` from taking these. */
  hideFromRun(files: string[]): void {
    const patterns = files.filter((file) => !file.includes('\n')).map((file) => `${patternFor(file)}\n`);
    if (patterns.length > 0) append(path.join(this.gitDirectory, 'info/exclude'), patterns.join(''));
  }

  /** Commits that only the run's git has: `listed` on a branch or in a stash, or else `abandoned`, as by an amend. */
  async commitsLeft(): Promise<'listed' | 'abandoned' | undefined> {
    const hasAny = async (...where: string[]): Promise<boolean> =>
      (await this.runsGit(['rev-list', '--max-count=1', ...where, '--not', '--alternate-refs', '--remotes']).catch(
        () => 'unknown',
      )) !== '';
    if (!exists(this.gitDirectory)) return undefined;
    // The git directories of submodules that the run has added or removed may hold some too.
    if (!(await hasAny('--all', '--reflog')))
      return exists(path.join(this.gitDirectory, 'modules')) ? 'abandoned' : undefined;
    return (await hasAny('--all')) ? 'listed' : 'abandoned';
  }

  /** The index keeps its time, by which git knows which of its entries are too new to trust. */
  protected shareIndex(): void {
    const index = path.join(this.gitDirectory, 'index');
    remove(index);
    copyTree(path.join(this.daemonsDirectory, 'index'), index);
  }

  protected write(directory: string, head: string, settings: [string, string][]): void {
    const findings = readText(path.join(this.daemonsDirectory, 'blank/.git/config')) ?? '';
    writeGitDirectory(directory, this.mirror, { head, findings, settings, excludes: this.excludes });
  }
}

/** The ignore pattern that matches just this path. */
export function patternFor(file: string): string {
  return `/${file.replaceAll(/[\\*?[ ]/g, '\\$&')}`;
}
