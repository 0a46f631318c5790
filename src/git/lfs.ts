// Git LFS keeps large files' content outside git, so no fetch or push moves it. It goes from a checkout to the mirror,
// to the owner's repository and to origin by the functions here. git-lfs itself finds it in the mirror for a checkout.

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { MINUTE, withTimeLimit } from '../sys/clock.js';
import { messageOf, Refusal } from '../sys/errors.js';
import { findProgram } from '../sys/processes/find-program.js';
import { randomToken } from '../sys/random.js';
import { exists, stat } from '../sys/read.js';
import { isPlainFileUnder, readPlainFile } from '../sys/scratch.js';
import { makeDurableDirectory, move, openAppender, remove, sync, syncDirectory } from '../sys/write.js';
import type { Git } from './git.js';
import { shortCommit } from './git.js';
import type { Mirror } from './mirror.js';
import type { Repository } from './repository.js';
import { hasOrigin, ownersGit, settingOf } from './repository.js';

const TRANSFER_LIMIT_MS = 30 * MINUTE;
const MOST_IN_A_PUSH = 500;
const POINTERS =
  /^blob ([\da-f]+)\nversion https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([\da-f]{64})$/gm;

export const hasGitLfs = (): boolean => findProgram('git-lfs', process.env.PATH) !== undefined;
export const INSTALL_LFS = 'Install git-lfs, as with "apt install git-lfs" or "brew install git-lfs".';

const ownersStore = (owner: Repository): string =>
  path.resolve(owner.gitDirectory, settingOf(owner, 'lfs.storage') ?? 'lfs');
const mirrorsStore = (mirror: Mirror): string => path.join(mirror.directory, 'lfs');
const fileIn = (store: string, hash: string): string =>
  path.join(store, 'objects', hash.slice(0, 2), hash.slice(2, 4), hash);

/** Asks no git, so that other repositories pay nothing. */
function mayUseLfs(mirror: Mirror): boolean {
  return exists(mirrorsStore(mirror)) || exists(path.join(ownersStore(mirror.owner), 'objects'));
}

/** Without git-lfs, a run would be given pointers in place of the files of the working tree at `top`. */
export function refuseWithoutLfs(owner: Repository, top: string): void {
  const isUsed = /^[^#\n]*\sfilter=lfs\b/m.test(readPlainFile(top, '.gitattributes') ?? '');
  if (isUsed && !hasGitLfs())
    throw new Refusal(`${owner.top} keeps files in Git LFS, but git-lfs is not on the PATH. ${INSTALL_LFS}`);
}

/** For each blob of `revisions` that is a pointer, the hash of the content that it stands for. */
export async function pointersIn(git: Git, revisions: string[]): Promise<Map<string, string>> {
  const filters = ['--filter=blob:limit=1024', '--filter=object:type=blob', '--filter-provided-objects'];
  const blobs = await git(['rev-list', '--objects', '--no-object-names', ...filters, ...revisions]);
  const texts = blobs && (await git(['cat-file', '--batch=blob %(objectname)'], { input: `${blobs}\n` }));
  return new Map([...texts.matchAll(POINTERS)].map(([, blob = '', hash = '']) => [blob, hash]));
}

async function hashesIn(mirror: Mirror, revisions: string[]): Promise<string[]> {
  return [...new Set((await pointersIn((args, options) => mirror.git(args, options), revisions)).values())];
}

/** False if `to` lacks the content afterwards, since `from` has none that matches its hash. */
async function copyContent(hash: string, from: string, to: string): Promise<boolean> {
  const [source, target] = [fileIn(from, hash), fileIn(to, hash)];
  if (exists(target)) return true;
  if (!stat(source)?.isFile()) return false;
  const [draft, hasher] = [path.join(to, 'tmp', randomToken()), createHash('sha256')];
  const writer = openAppender(draft);
  try {
    for await (const chunk of fs.createReadStream(source)) {
      hasher.update(chunk);
      writer.append(chunk);
    }
    if (hasher.digest('hex') !== hash) return false;
    const written = fs.openSync(draft, 'r');
    await sync(written).finally(() => fs.closeSync(written));
    await makeDurableDirectory(path.dirname(target));
    move(draft, target);
    await syncDirectory(path.dirname(target));
    return true;
  } finally {
    writer.close();
    remove(draft);
  }
}

/** Gives the hashes that could not be copied. */
async function copyAll(hashes: string[], from: string, to: string): Promise<string[]> {
  const missing: string[] = [];
  for (const hash of hashes) if (!(await copyContent(hash, from, to))) missing.push(hash);
  return missing;
}

/** Brings the content of the commit's files into the mirror, from the owner or else from origin, as far as they have it. */
async function supplyLfs(mirror: Mirror, commit: string, signal: AbortSignal): Promise<void> {
  const { owner, env } = mirror;
  const stores = [ownersStore(owner), mirrorsStore(mirror)] as const;
  const missing = await copyAll(await hashesIn(mirror, [`${commit}^{tree}`]), ...stores);
  if (missing.length === 0 || !hasOrigin(owner)) return;
  // A pointer may be a mere sample, which no filter will ask for.
  await withTimeLimit(TRANSFER_LIMIT_MS, signal, (limited) =>
    ownersGit(owner, ['lfs', 'fetch', '--include=', '--exclude=', 'origin', commit], { env, signal: limited }),
  ).catch(() => undefined);
  await copyAll(missing, ...stores);
}

/** Runs `work`, which writes the files of `commit`. A repository's first use of Git LFS shows only when that fails. */
export async function withLfs(
  mirror: Mirror,
  commit: string,
  signal: AbortSignal,
  work: (isAgain: boolean) => Promise<unknown>,
): Promise<void> {
  for (let isAgain = false; ; isAgain = true) {
    const isSupplied = isAgain || (mayUseLfs(mirror) && hasGitLfs());
    if (isSupplied) await supplyLfs(mirror, commit, signal);
    try {
      return void (await work(isAgain));
    } catch (error) {
      const file = /Error downloading object: (.*?) \([\da-f]+\)/.exec(messageOf(error))?.[1];
      if (!file) throw error;
      if (!isSupplied) continue;
      throw new Refusal(
        `The Git LFS content of ${file} at ${shortCommit(commit)} is missing or damaged in ${mirror.owner.top}. ` +
          'Run "git lfs fsck" and "git lfs fetch" there, or push it from where it was made.',
      );
    }
  }
}

/** Stores content that a run has added. False if neither its git directory nor the owner has it whole. */
export async function collectLfs(mirror: Mirror, gitDirectory: string, hash: string): Promise<boolean> {
  // A link could lead to a file that the run may not read, or to one with no end.
  const own = isPlainFileUnder(gitDirectory, fileIn('lfs', hash)) ? [path.join(gitDirectory, 'lfs')] : [];
  for (const store of [...own, ownersStore(mirror.owner)])
    if (await copyContent(hash, store, mirrorsStore(mirror))) return true;
  return false;
}

/** Gives the owner the content that `revisions` add. Gives the hashes of what they then have of it. */
export async function publishLfs(mirror: Mirror, revisions: string[]): Promise<string[]> {
  if (!mayUseLfs(mirror)) return [];
  const hashes = await hashesIn(mirror, revisions);
  const missing = await copyAll(hashes, mirrorsStore(mirror), ownersStore(mirror.owner));
  const damaged = missing.map((hash) => fileIn(mirrorsStore(mirror), hash)).find(exists);
  if (damaged) throw new Refusal(`The Git LFS file ${damaged} is damaged. Put a whole copy in its place.`);
  return hashes.filter((hash) => !missing.includes(hash));
}

/** What the owner's pre-push hook would do, if hooks ran. */
export async function pushLfs({ owner, env }: Mirror, hashes: string[]): Promise<void> {
  for (let first = 0; first < hashes.length; first += MOST_IN_A_PUSH) {
    const args = ['lfs', 'push', '--object-id', 'origin', ...hashes.slice(first, first + MOST_IN_A_PUSH)];
    await withTimeLimit(TRANSFER_LIMIT_MS, undefined, (signal) => ownersGit(owner, args, { env, signal }));
  }
}
