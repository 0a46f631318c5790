// A private clone on the mirror. It has two git directories. The run's is `.git`, and is new for each task. The daemon's
// lies outside it, so that nothing which a run does to its index, excludes or settings can hide a file from a check.

import path from 'node:path';
import { MINUTE, withTimeLimit } from '../sys/clock.js';
import { exists, readText } from '../sys/read.js';
import { copyTree, makeDirectoryUnder } from '../sys/scratch.js';
import { append, makeDirectory, remove, removeTree, replaceVolatile, writeVolatile } from '../sys/write.js';
import type { Base } from './base.js';
import type { GitOptions } from './git.js';
import { git, namesIn, withSettings } from './git.js';
import { type Mirror, removeLocks } from './mirror.js';
import { copyHooks, formatSettings, remoteSettings, settingsForCheckout } from './owner-settings.js';
import { QUIET_SETTINGS } from './repository.js';

/** What no commit holds as it is. A folder that is ignored whole is one entry, and so is a repository inside this one. */
export type LooseFile = { path: string; kind: 'changed' | 'new' | 'ignored' };

export type Merged = { tree: string; conflicts?: undefined } | { conflicts: string[] };

/** A named pipe in a run's git directory would hang git for ever. */
const RUNS_GIT_LIMIT_MS = 5 * MINUTE;

export class Checkout {
  readonly gitDirectory: string;
  /** The commit that the daemon's index holds. */
  private indexed: string | undefined;

  /** `excludes` are patterns that both git directories ignore, besides the owner's. */
  constructor(
    readonly top: string,
    private readonly daemonsDirectory: string,
    readonly mirror: Mirror,
    private readonly excludes: string[],
    private readonly signal: AbortSignal,
  ) {
    this.gitDirectory = path.join(top, '.git');
  }

  /** The daemon's git. What it writes goes straight into the mirror. */
  git(args: readonly string[], options: GitOptions = {}): Promise<string> {
    const env = {
      GIT_DIR: this.daemonsDirectory,
      GIT_WORK_TREE: this.top,
      GIT_OBJECT_DIRECTORY: path.join(this.mirror.directory, 'objects'),
      // Lets `status` save what it has learned of the files' times.
      GIT_OPTIONAL_LOCKS: '1',
    };
    return git(this.top, args, { ...options, env: { ...this.mirror.env, ...withSettings(QUIET_SETTINGS), ...env } });
  }

  /** The run's git, without its hooks. */
  async runsGit(args: readonly string[], input?: string): Promise<string> {
    const env = {
      ...this.mirror.env,
      ...withSettings({ ...QUIET_SETTINGS, 'core.fsmonitor': 'false' }),
      GIT_DIR: this.gitDirectory,
      GIT_WORK_TREE: this.top,
    };
    return (await withTimeLimit(RUNS_GIT_LIMIT_MS, undefined, (signal) => git(this.top, args, { env, input, signal })))
      .value;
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
    this.writeGitDirectory(directory, 'ref: refs/heads/none', []);
    if (!exists(this.gitDirectory)) return;
    removeLocks(this.gitDirectory);
    this.borrowObjects();
  }

  /** Makes the tracked files those of `commit`. Files that are already right keep their times, so builds stay warm. */
  async switchTo(commit: string): Promise<void> {
    this.indexed = undefined;
    await this.git(['read-tree', '-u', '--reset', '--no-recurse-submodules', commit], { signal: this.signal });
    this.noteIndexed(commit);
  }

  /** Gives the run a new `.git`, on `branch` at the commit that the files were switched to. The old one must be gone. */
  startBranch(branch: string, commit: string, base: Base, mayPush: boolean): void {
    const refs = new Map<string, string>();
    for (const [name, at] of this.mirror.refs) {
      const shown = /^refs\/(owner|tags)\//.test(name) ? name.replace('refs/owner/', 'refs/') : undefined;
      const isInTheWay =
        `${shown}/`.startsWith(`refs/heads/${branch}/`) || `refs/heads/${branch}`.startsWith(`${shown}/`);
      // The branches of other tasks are none of this one's business.
      if (shown && !isInTheWay && !/^refs\/(heads|remotes\/[^/]+)\/intray\//.test(shown)) refs.set(shown, at);
    }
    if (base.place !== 'fixed') refs.set(`refs/heads/${base.name}`, base.commit);
    refs.set(`refs/heads/${branch}`, commit);
    this.writeGitDirectory(this.gitDirectory, `ref: refs/heads/${branch}`, remoteSettings(this.mirror.owner, mayPush));
    writeVolatile(
      path.join(this.gitDirectory, 'packed-refs'),
      [...refs].map(([name, at]) => `${at} ${name}\n`).join(''),
    );
    this.borrowObjects();
    copyHooks(this.mirror.owner, this.gitDirectory);
    this.shareIndex();
  }

  /** Moves the files and the run's branch to `commit`. */
  async advanceTo(commit: string): Promise<void> {
    await this.switchTo(commit);
    await this.runsGit(['update-ref', '-m', 'intray', 'HEAD', commit]);
    this.shareIndex();
  }

  /** The commit that `revision` names in the run's git, once the mirror has checked and stored it. */
  async collect(revision: string, known?: string): Promise<string | undefined> {
    const commit = await this.runsGit(['rev-parse', '--verify', '--quiet', `${revision}^{commit}`]).catch(
      () => undefined,
    );
    if (!commit || commit === known) return commit;
    const args = [
      '-c',
      'fetch.fsckObjects=true',
      'fetch',
      '--quiet',
      '--no-tags',
      '--no-write-fetch-head',
      this.gitDirectory,
      commit,
    ];
    await withTimeLimit(RUNS_GIT_LIMIT_MS, undefined, (signal) => this.mirror.git(args, { signal }));
    return commit;
  }

  async looseFiles(commit: string): Promise<LooseFile[]> {
    if (this.indexed !== commit) await this.git(['read-tree', '--reset', commit]);
    this.noteIndexed(commit);
    const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignored=matching'];
    return namesIn(await this.git(args)).map((entry) => ({
      path: entry.slice(3).replace(/\/$/, ''),
      kind: entry.startsWith('!!') ? 'ignored' : entry.startsWith('??') ? 'new' : 'changed',
    }));
  }

  /** Tries a merge on the files, where .gitattributes count. They must be those of `ours`, and are so again after it. */
  async merge(ours: string, theirs: string): Promise<Merged> {
    await this.switchTo(ours);
    try {
      await this.git(['merge', ...MERGE_OPTIONS, theirs]);
      return { tree: await this.git(['write-tree']) };
    } catch (error) {
      const conflicts = namesIn(await this.git(['diff', '--name-only', '-z', '--diff-filter=U']));
      if (conflicts.length === 0) throw error;
      return { conflicts };
    } finally {
      await this.git(['merge', '--quit']);
      await this.switchTo(ours);
    }
  }

  /** Begins a merge that is known to conflict, for the run to finish. */
  async beginMerge(theirs: string): Promise<void> {
    this.shareIndex();
    await this.runsGit(['merge', ...MERGE_OPTIONS, theirs]).catch((error: unknown) => {
      if (!this.isMerging) throw error;
    });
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

  /** Stages exactly these files, whatever the run had staged or hidden. Call `looseFiles` first. */
  async stage(files: string[]): Promise<void> {
    this.shareIndex();
    await this.runsGit(
      ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
      files.map((file) => `${file}\0`).join(''),
    );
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
    if (!exists(this.gitDirectory) || !(await hasAny('--all', '--reflog'))) return undefined;
    return (await hasAny('--all')) ? 'listed' : 'abandoned';
  }

  private noteIndexed(commit: string): void {
    writeVolatile(path.join(this.daemonsDirectory, 'HEAD'), `${commit}\n`);
    this.indexed = commit;
  }

  /** The index keeps its time, by which git knows which of its entries are too new to trust. */
  private shareIndex(): void {
    const index = path.join(this.gitDirectory, 'index');
    remove(index);
    copyTree(path.join(this.daemonsDirectory, 'index'), index);
  }

  private borrowObjects(): void {
    const alternates = path.join(this.gitDirectory, 'objects/info/alternates');
    makeDirectoryUnder(this.top, '.git/objects/info');
    replaceVolatile(alternates, `${path.join(this.mirror.directory, 'objects')}\n`);
  }

  private writeGitDirectory(directory: string, head: string, more: [string, string][]): void {
    const { owner } = this.mirror;
    const ownersFile = (file: string): string => readText(path.join(owner.gitDirectory, file)) ?? '';
    const files = {
      HEAD: `${head}\n`,
      config:
        readText(path.join(this.daemonsDirectory, 'blank/.git/config')) +
        formatSettings([...settingsForCheckout(owner), ...more]),
      'info/exclude': [ownersFile('info/exclude'), ...this.excludes, ''].join('\n'),
      'info/attributes': ownersFile('info/attributes'),
      shallow: readText(path.join(this.mirror.directory, 'shallow')) ?? '',
    };
    for (const folder of ['refs/heads', 'refs/tags', 'objects', 'info']) makeDirectory(path.join(directory, folder));
    for (const [file, content] of Object.entries(files)) {
      if (content) writeVolatile(path.join(directory, file), content);
      else remove(path.join(directory, file));
    }
  }
}

const MERGE_OPTIONS = [
  '--no-commit',
  '--no-ff',
  '--no-squash',
  '--no-autostash',
  '--no-verify-signatures',
  '--allow-unrelated-histories',
];

/** The ignore pattern that matches just this path. */
export function patternFor(file: string): string {
  return `/${file.replaceAll(/[\\*?[ ]/g, '\\$&')}`;
}
