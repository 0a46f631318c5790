// The office's own bare copy of a repository. Checkouts borrow its objects, so none is ever pruned from it.
//
//   refs/heads/       the office's branches
//   refs/published/   where each stood when it last agreed with the owner's branch of that name
//   refs/owner/       the owner's branches, and those of their remotes
//   refs/bases/       each base as it was last seen; refs/former/ has where one stood before it was rewritten
//   refs/kept/        tips that a branch has left behind

import fs from 'node:fs';
import path from 'node:path';
import { unlessGone } from '../sys/network/caches.js';
import { list, readText } from '../sys/read.js';
import type { Environment } from '../sys/secrets/variables.js';
import { append, makeDirectory, removeTree, writeDurably } from '../sys/write.js';
import type { GitOptions } from './git.js';
import { git, withSettings } from './git.js';
import { formatSettings, identityIn } from './owner-settings.js';
import type { Repository } from './repository.js';
import { asSource, LIST_REFS, ownersGit, QUIET_SETTINGS, refsIn, settingOf } from './repository.js';

/** Runs `work` while no other process writes the mirror's refs. */
export type TakeTurn = <T>(work: () => Promise<T>) => Promise<T>;

export const isOfficeBranch = (branch: string): boolean => branch.startsWith('intray/');

/** The owner's names lose their slashes, since `a` and `a/b` cannot both be refs, and the mirror remembers longer. */
export function refOf(kind: 'heads' | 'published' | 'bases', branch: string): string {
  return `refs/${kind}/${isOfficeBranch(branch) ? branch : `named/${branch.replaceAll('/', '%2F')}`}`;
}

const COPIED: [owners: string, ours: string][] = [
  ['refs/heads/', 'refs/owner/heads/'],
  ['refs/remotes/', 'refs/owner/remotes/'],
  ['refs/tags/', 'refs/tags/'],
];

export class Mirror {
  readonly name: string;
  /** As of the last `refresh` or `update`, with this process's own changes since. */
  refs = new Map<string, string>();
  private readonly contained = new Map<string, boolean>();

  /** `env` marks every git that is started for it, so that recovery can end those of a dead daemon. */
  constructor(
    readonly directory: string,
    readonly owner: Repository,
    readonly takeTurn: TakeTurn,
    readonly env: Environment,
  ) {
    this.name = path.basename(directory, '.git');
  }

  git(args: readonly string[], options: GitOptions = {}): Promise<string> {
    const env = { ...this.env, ...withSettings(QUIET_SETTINGS), GIT_DIR: this.directory, ...options.env };
    return git(this.directory, args, { ...options, env });
  }

  ask(args: readonly string[], options?: GitOptions): Promise<string | undefined> {
    return this.git(args, options).catch(() => undefined);
  }

  /** A failure to find out throws, and is not taken for a no. */
  async contains(commit: string, part: string): Promise<boolean> {
    if (commit === part) return true;
    const key = `${commit} ${part}`;
    const isIn =
      this.contained.get(key) ?? (await this.git(['rev-list', '--max-count=1', part, '--not', commit])) === '';
    if (/^[\da-f ]+$/.test(key)) this.contained.set(key, isIn);
    return isIn;
  }

  tipOf(branch: string): string | undefined {
    return this.refs.get(refOf('heads', branch));
  }

  /** Where the owner's own branch of that name stands. */
  ownersTipOf(branch: string): string | undefined {
    return this.refs.get(`refs/owner/heads/${branch}`);
  }

  async refresh(): Promise<void> {
    this.refs = readRefs(this.directory);
  }

  /** Brings in the owner's branches and tags, if any has changed. */
  async update(signal?: AbortSignal): Promise<void> {
    const listed = ownersGit(this.owner, [...LIST_REFS, ...COPIED.map(([owners]) => owners)]);
    const [theirs] = await Promise.all([listed.then(refsIn), this.refresh()]);
    const copies = [...this.refs].flatMap(([name, commit]) =>
      COPIED.flatMap(([owners, ours]) =>
        name.startsWith(ours) ? [[name.replace(ours, owners), commit] as const] : [],
      ),
    );
    if (copies.length === theirs.size && copies.every(([name, commit]) => theirs.get(name) === commit)) return;
    const specs = COPIED.map(([owners, ours]) => `+${owners}*:${ours}*`);
    const options = ['--quiet', '--prune', '--no-tags', '--no-write-fetch-head', '--update-shallow'];
    await this.write(['fetch', ...options, ...asSource(this.owner), ...specs], { signal });
    await this.refresh();
  }

  /** Sets refs, or deletes those without a commit, all or none. */
  async setRefs(changes: Record<string, string | undefined>): Promise<void> {
    const changed = Object.entries(changes).filter(([name, commit]) => this.refs.get(name) !== commit);
    const lines = changed.map(([name, commit]) => {
      const old = this.refs.get(name) ?? '';
      return commit ? `update ${name}\0${commit}\0${old}\0` : `delete ${name}\0${old}\0`;
    });
    if (lines.length > 0) await this.write(['update-ref', '-z', '--stdin'], { input: lines.join('') });
    for (const [name, commit] of changed) {
      if (commit) this.refs.set(name, commit);
      else this.refs.delete(name);
    }
  }

  /** Commits that the branch leaves behind stay reachable. */
  async moveBranch(
    branch: string,
    commit: string | undefined,
    more: Record<string, string | undefined> = {},
  ): Promise<void> {
    const old = this.tipOf(branch);
    const isLeftBehind = old && !(commit && (await this.contains(commit, old)));
    await this.setRefs({
      ...more,
      [refOf('heads', branch)]: commit,
      ...(isLeftBehind && { [`refs/kept/${old}`]: old }),
    });
  }

  /** Makes a commit in the owner's name. It is signed if `sign` is set and they sign theirs. */
  makeCommit(tree: string, parents: string[], message: string, sign: boolean = false): Promise<string> {
    const isSigned = sign && /^(true|yes|on|1)$/i.test(settingOf(this.owner, 'commit.gpgsign') ?? '');
    const signing = this.owner.settings.filter(([key]) => /^(gpg\.|user\.signingkey$)/.test(key));
    const env = withSettings({ ...QUIET_SETTINGS, ...Object.fromEntries([...identityIn(this.owner), ...signing]) });
    const args = [...parents.flatMap((parent) => ['-p', parent]), isSigned ? '-S' : '--no-gpg-sign'];
    return this.git(['commit-tree', ...args, tree], { input: `${message}\n`, env });
  }

  /** In this turn no other git writes refs, so a lock in the way was left by one that was killed. */
  write(args: string[], options: GitOptions): Promise<string> {
    return this.takeTurn(() =>
      this.git(args, options).catch((error: unknown) => {
        if (!removeLocks(this.directory)) throw error;
        return this.git(args, options);
      }),
    );
  }
}

/** Makes an empty one, in place of whatever is there. */
export async function initMirror(directory: string, objectFormat: string): Promise<void> {
  removeTree(directory);
  makeDirectory(path.dirname(directory));
  const options = ['--quiet', '--bare', '--template=', `--object-format=${objectFormat}`];
  await git(path.dirname(directory), ['init', ...options, directory], { env: { GIT_DEFAULT_REF_FORMAT: 'files' } });
  append(path.join(directory, 'config'), formatSettings([['gc.pruneExpire', 'never']]));
  // Without these, a power cut would leave a folder that git does not know, though every commit in it was synced.
  for (const file of ['HEAD', 'config'])
    await writeDurably(path.join(directory, file), readText(path.join(directory, file)) ?? '');
}

/** Deletes the lock files of a git directory that no process is using. False if there were none. */
export function removeLocks(gitDirectory: string): boolean {
  const refs = path.join(gitDirectory, 'refs');
  const inRefs = unlessGone(refs, () => fs.readdirSync(refs, { recursive: true, encoding: 'utf8' })) ?? [];
  const locks = [...list(gitDirectory), ...inRefs.map((name) => `refs/${name}`)].filter((name) =>
    name.endsWith('.lock'),
  );
  for (const lock of locks) removeTree(path.join(gitDirectory, lock));
  return locks.length > 0;
}

/** A run asks many times, and a git process for each would be a fifth of its cost. Loose refs come first, as git reads them. */
function readRefs(gitDirectory: string): Map<string, string> {
  const loose = new Map<string, string>();
  const folders = ['refs'];
  for (const folder of folders) {
    const directory = path.join(gitDirectory, folder);
    for (const entry of unlessGone(directory, () => fs.readdirSync(directory, { withFileTypes: true })) ?? []) {
      const name = `${folder}/${entry.name}`;
      if (entry.isDirectory()) folders.push(name);
      const commit =
        entry.isFile() &&
        !name.endsWith('.lock') &&
        /^[\da-f]{40,64}/.exec(readText(path.join(gitDirectory, name)) ?? '')?.[0];
      if (commit) loose.set(name, commit);
    }
  }
  return new Map([...refsIn(readText(path.join(gitDirectory, 'packed-refs')) ?? ''), ...loose]);
}
