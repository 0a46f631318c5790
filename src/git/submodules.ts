// The submodules of a checkout. Each is a checkout of its own, with both git directories, so nested ones need nothing more.

import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../sys/errors.js';
import { digest, randomToken } from '../sys/random.js';
import { exists, list, readJson, stat } from '../sys/read.js';
import { makeDirectoryUnder, removeScratch } from '../sys/scratch.js';
import { makeDirectory, move, removeTree, replaceVolatile } from '../sys/write.js';
import type { Clone, LooseFile } from './clone.js';
import { shortCommit } from './git.js';
import type { Mirror } from './mirror.js';
import { hideLogin } from './owner-settings.js';
import { settingOf } from './repository.js';
import {
  declaredIn,
  gitlinksIn,
  isInitialised,
  type Submodule,
  submoduleMirror,
  supplyCommit,
} from './submodule-mirror.js';

/** The checkout of a submodule. */
type Inner = Clone & {
  submodules: Submodules;
  switchTo(commit: string): Promise<void>;
  advanceTo(commit: string, options: string[]): Promise<void>;
  startDetached(commit: string, mayPush: boolean): Promise<void>;
  looseFiles(commit: string): Promise<LooseFile[]>;
};

export class Submodules {
  /** Why those that are left empty are so. */
  readonly notes: string[] = [];
  private readonly opened = new Map<string, Inner>();
  private listed: { commit: string; all: Submodule[] } | undefined;

  constructor(
    private readonly parent: Clone,
    private readonly inside: (folder: string, daemonsDirectory: string, mirror: Mirror) => Inner,
  ) {}

  /** Those that have been filled, each with the commit at which intray last left it. */
  private get filled(): Submodule[] {
    return readJson<Submodule[]>(this.recordFile) ?? [];
  }

  private get recordFile(): string {
    return path.join(this.parent.daemonsDirectory, 'submodules.json');
  }

  /** Asks no git, so that other repositories pay nothing. */
  get mayExist(): boolean {
    return exists(path.join(this.parent.top, '.gitmodules')) || this.filled.length > 0;
  }

  get paths(): string[] {
    return this.filled.map((one) => one.path);
  }

  /** The filled ones, and theirs in turn. */
  async all(): Promise<Inner[]> {
    const all: Inner[] = [];
    for (const one of this.filled.filter((other) => this.isFolder(other))) {
      const checkout = await this.open(one);
      all.push(checkout, ...(await checkout.submodules.all()));
    }
    return all;
  }

  /** Before the parent switches to `commit`: git would leave the files of a submodule that is no longer one. */
  async removeThoseNotIn(commit: string): Promise<void> {
    for (const old of this.filled) {
      if ((await this.of(commit)).some((one) => one.path === old.path && one.name === old.name)) continue;
      if (this.isFolder(old)) {
        const checkout = await this.open(old);
        // Commits that the run made in it are set aside with the parent's .git.
        for (const inner of [checkout, ...(await checkout.submodules.all())].reverse()) {
          if (!(await inner.commitsLeft())) continue;
          makeDirectory(path.join(this.parent.gitDirectory, 'modules'));
          move(inner.gitDirectory, path.join(this.parent.gitDirectory, 'modules', `removed-${randomToken(4)}`));
        }
        removeScratch(checkout.top);
      }
      removeTree(this.daemonsDirectoryOf(old));
      this.opened.delete(old.path);
      this.record(old.path, undefined);
    }
  }

  /** After the parent has switched to `commit`. One that the owner does without too stays empty if it cannot be had. */
  async fill(commit: string): Promise<void> {
    for (const one of this.mayExist ? await this.of(commit) : []) {
      const checkout = await this.open(one);
      const { mirror } = checkout;
      const isUnwanted = (one.isSkipped || !one.url) && !isInitialised(mirror);
      const reason = isUnwanted ? '' : await supplyCommit(mirror, one.pointer, this.parent.signal);
      if (reason === undefined) {
        await this.moveTo(one);
        continue;
      }
      const cause = `The commit ${shortCommit(one.pointer)} of the submodule ${one.path} is not in ${mirror.owner.top}, and ${reason}`;
      if (isInitialised(mirror)) throw new Refusal(`${cause} Fetch it there, or push it from where it was made.`);
      if (reason) this.notes.push(`${cause} It is left empty.`);
      for (const name of this.paths.includes(one.path) ? list(checkout.top) : [])
        removeScratch(path.join(checkout.top, name));
      this.record(one.path, undefined);
    }
  }

  /** Gives each a `.git` for the run, unless it has one. */
  async start(mayPush: boolean): Promise<void> {
    for (const one of this.filled) {
      const checkout = await this.open(one);
      if (!exists(checkout.gitDirectory)) await checkout.startDetached(one.pointer, mayPush);
      const { owner } = checkout.mirror;
      const address = hideLogin(settingOf(owner, 'remote.origin.url') ?? '');
      await this.parent.runsGit(['config', `submodule.${one.name}.url`, address]);
    }
  }

  /** Fills anew those of `files` that are submodules, and have been deleted whole. */
  async refill(files: string[]): Promise<void> {
    const deleted = this.filled.filter((one) => files.includes(one.path));
    for (const one of deleted) await this.moveTo(this.listed?.all.find((other) => other.path === one.path) ?? one);
    if (deleted.length > 0) await this.start(false);
  }

  /** What differs from `commit` in them. One that the run has moved to another commit is a single entry. */
  async looseFiles(commit: string): Promise<LooseFile[]> {
    const all = await this.of(commit);
    const staged = gitlinksIn(await this.parent.runsGit(['ls-files', '--stage', '-z']).catch(() => ''));
    const files: LooseFile[][] = [];
    for (const one of all) {
      const wanted = staged.get(one.path) ?? one.pointer;
      files.push(this.isFolder(one) ? await this.looseIn(one, wanted) : [{ path: one.path, kind: 'changed' }]);
    }
    return files.flat();
  }

  private async looseIn(one: Submodule, staged: string): Promise<LooseFile[]> {
    const checkout = await this.open(one);
    const whole: LooseFile = { path: one.path, kind: 'changed', isInSubmodule: true };
    const inside = (file: LooseFile): LooseFile => ({ ...file, path: `${one.path}/${file.path}`, isInSubmodule: true });
    const isHad = async (commit: string): Promise<boolean> =>
      !(await supplyCommit(checkout.mirror, commit, this.parent.signal));
    const left = this.filled.find((other) => other.path === one.path)?.pointer;
    const at = (await checkout.commitOf('HEAD')) ?? left;
    if (!at) return list(checkout.top).map((name) => inside({ path: name, kind: 'new' }));
    if (!(await isHad(at))) return [whole];
    const files = await checkout.looseFiles(at);
    // A merge moves the pointer and leaves the folder behind. That is no wish to move the pointer back.
    const wanted = at === left ? staged : at;
    if (wanted !== at) {
      if (files.some(({ kind }) => kind !== 'ignored') || !(await isHad(wanted))) return [whole];
      await this.moveTo({ ...one, pointer: wanted });
    }
    if (wanted !== one.pointer) return [{ path: one.path, kind: 'changed' }];
    this.record(one.path, one);
    return files.map(inside);
  }

  private async moveTo(one: Submodule): Promise<void> {
    const checkout = await this.open(one);
    this.record(one.path, one);
    if (exists(checkout.gitDirectory)) await checkout.advanceTo(one.pointer, ['--no-deref']);
    else await checkout.switchTo(one.pointer);
    this.notes.push(...checkout.submodules.notes.splice(0));
  }

  private async of(commit: string): Promise<Submodule[]> {
    if (this.listed?.commit !== commit)
      this.listed = { commit, all: await declaredIn((args) => this.parent.mirror.git(args), commit) };
    return this.listed.all;
  }

  private async open(one: Submodule): Promise<Inner> {
    if (!this.isFolder(one)) makeDirectoryUnder(this.parent.top, one.path);
    const known = this.opened.get(one.path);
    if (known) return known;
    const mirror = submoduleMirror(this.parent.mirror, one);
    const checkout = this.inside(one.path, this.daemonsDirectoryOf(one), mirror);
    await checkout.open();
    this.opened.set(one.path, checkout);
    return checkout;
  }

  private daemonsDirectoryOf(one: Submodule): string {
    return path.join(this.parent.daemonsDirectory, 'submodules', digest(one.path, 12));
  }

  /** A link there, or on the way there, leads out of the checkout. */
  private isFolder(one: Submodule): boolean {
    const folder = path.join(fs.realpathSync(this.parent.top), one.path);
    return !!stat(folder)?.isDirectory() && fs.realpathSync(folder) === folder;
  }

  private record(folder: string, one: Submodule | undefined): void {
    const others = this.filled.filter((other) => other.path !== folder);
    replaceVolatile(this.recordFile, JSON.stringify(one ? [...others, one] : others));
  }
}
