// A clone whose files go from commit to commit, with their submodules and their Git LFS content.

import path from 'node:path';
import { withTimeLimit } from '../sys/clock.js';
import { writeVolatile } from '../sys/write.js';
import { admitCommits, admitFetched, admitFiles } from './admit.js';
import type { Base } from './base.js';
import type { LooseFile } from './clone.js';
import { Clone, patternFor, RUNS_GIT_LIMIT_MS } from './clone.js';
import { namesIn, readingInside } from './git.js';
import { writeRefs } from './git-directory.js';
import { refuseWithoutLfs, withLfs } from './lfs.js';
import type { Mirror } from './mirror.js';
import { copyHooks, remoteSettings } from './owner-settings.js';
import { Submodules } from './submodules.js';

export type Merged = { tree: string; conflicts?: undefined } | { conflicts: string[] };

export class Checkout extends Clone {
  readonly submodules: Submodules = new Submodules(this, (...given) => this.inside(...given));
  /** The commit that the daemon's index holds. */
  private indexed: string | undefined;

  /** The checkout of a submodule. */
  private inside(folder: string, daemonsDirectory: string, mirror: Mirror): Checkout {
    const excludes = this.excludes.filter((pattern) => !pattern.startsWith('/'));
    for (const pattern of this.excludes.filter((one) => one.startsWith(`${patternFor(folder)}/`)))
      excludes.push(pattern.slice(patternFor(folder).length));
    return new Checkout(path.join(this.top, folder), daemonsDirectory, mirror, excludes, this.signal, this);
  }

  /** Makes the tracked files those of `commit`. Files that are already right keep their times, so builds stay warm. */
  async switchTo(commit: string): Promise<void> {
    this.indexed = undefined;
    await this.submodules.removeThoseNotIn(commit);
    const args = ['read-tree', '-u', '--reset', '--no-recurse-submodules', commit];
    await withLfs(this.mirror, commit, this.signal, () => this.git(args, { signal: this.signal }));
    this.noteIndexed(commit);
    refuseWithoutLfs(this.mirror.owner, this.top);
    await this.submodules.fill(commit);
  }

  /** Gives the run a new `.git`, on `branch` at the commit that the files were switched to. The old one must be gone. */
  async startBranch(branch: string, commit: string, base: Base, mayPush: boolean): Promise<void> {
    this.write(this.gitDirectory, `ref: refs/heads/${branch}`, remoteSettings(this.mirror.owner, mayPush));
    writeRefs(this.gitDirectory, this.mirror, branch, commit, base);
    copyHooks(this.mirror.owner, this.gitDirectory);
    this.shareIndex();
    await this.submodules.start(mayPush);
  }

  /** The same for a submodule, which is on no branch. */
  async startDetached(commit: string, mayPush: boolean): Promise<void> {
    this.write(this.gitDirectory, commit, remoteSettings(this.mirror.owner, mayPush));
    this.shareIndex();
    await this.submodules.start(mayPush);
  }

  /** Moves the files and the run's branch to `commit`. `options` are for `update-ref`. */
  async advanceTo(commit: string, options: string[] = []): Promise<void> {
    await this.switchTo(commit);
    await this.runsGit(['update-ref', ...options, '-m', 'intray', 'HEAD', commit]);
    this.shareIndex();
    await this.submodules.start(false);
  }

  /** The commit that `ref` names in the run's git, once the mirror has checked and stored it. May throw UnfitWork. */
  async collect(ref: string, known?: string): Promise<string | undefined> {
    const commit = await this.commitOf(ref);
    if (!commit || commit === known) return commit;
    await admitCommits(this, commit, known);
    const options = ['--quiet', '--no-tags', '--no-write-fetch-head', ...readingInside(this.confinement)];
    const args = ['-c', 'fetch.fsckObjects=true', 'fetch', ...options, this.gitDirectory, commit];
    await withTimeLimit(RUNS_GIT_LIMIT_MS, undefined, (signal) => this.mirror.git(args, { signal }));
    await admitFetched(this, commit, known);
    return commit;
  }

  async looseFiles(commit: string): Promise<LooseFile[]> {
    if (this.indexed !== commit) await this.git(['read-tree', '--reset', '--no-recurse-submodules', commit]);
    this.noteIndexed(commit);
    const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignored=matching'];
    // git would ask the run's own git directories about submodules.
    const hasSubmodules = this.submodules.mayExist;
    if (hasSubmodules) args.push('--ignore-submodules=all');
    const files = namesIn(await this.git(args)).map(
      (entry): LooseFile => ({
        path: entry.slice(3).replace(/\/$/, ''),
        kind: entry.startsWith('!!') ? 'ignored' : entry.startsWith('??') ? 'new' : 'changed',
      }),
    );
    if (!hasSubmodules) return files;
    const inside = await this.submodules.looseFiles(commit);
    return [...files, ...inside.filter((file) => !files.some((other) => other.path === file.path))];
  }

  /** Puts tracked files back as `looseFiles` expected them. */
  async restore(files: string[]): Promise<void> {
    let rest = files.map((file) => path.join(this.top, file));
    // The innermost come first.
    for (const checkout of [this, ...(await this.submodules.all())].reverse()) {
      const own = rest.filter((file) => file.startsWith(`${checkout.top}/`));
      rest = rest.filter((file) => !own.includes(file));
      const names = own.map((file) => path.relative(checkout.top, file));
      const input = names.map((name) => `${name}\0`).join('');
      if (input) await checkout.git(['checkout-index', '--force', '--index', '-z', '--stdin'], { input });
      await checkout.submodules.refill(names);
    }
  }

  /** Tries a merge on the files, where .gitattributes count. They must be those of `ours`, and are so again after it. */
  async merge(ours: string, theirs: string): Promise<Merged> {
    await this.switchTo(ours);
    try {
      await withLfs(this.mirror, theirs, this.signal, async (isAgain) => {
        // The first try may have left some of their files.
        for (const commit of isAgain ? [theirs, ours] : []) await this.switchTo(commit);
        await this.git(['merge', ...MERGE_OPTIONS, theirs]);
      });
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

  /** Stages exactly these files, whatever the run had staged or hidden. Call `looseFiles` first. */
  async stage(files: string[]): Promise<void> {
    await admitFiles(this, files);
    this.shareIndex();
    const input = files.map((file) => `${file}\0`).join('');
    await this.runsGit(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input });
  }

  private noteIndexed(commit: string): void {
    writeVolatile(path.join(this.daemonsDirectory, 'HEAD'), `${commit}\n`);
    this.indexed = commit;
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
