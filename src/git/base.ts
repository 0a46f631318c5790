// The branch that work starts from and lands on: origin's, if origin has it, and else the owner's own.

import path from 'node:path';
import { MINUTE, SECOND, withTimeLimit } from '../sys/clock.js';
import { messageOf, Refusal } from '../sys/errors.js';
import { readText } from '../sys/read.js';
import { replaceVolatile } from '../sys/write.js';
import { commitOf, defaultBranch, listWorktrees, tryGit } from './git.js';
import { publishLfs, pushLfs } from './lfs.js';
import { type Mirror, refOf } from './mirror.js';
import { asSource, hasOrigin, ownersGit, refsIn } from './repository.js';

export type Base = {
  name: string;
  commit: string;
  /** `fixed`: repos.yaml names a tag or a commit, on which nothing can land. */
  place: 'origin' | 'local' | 'fixed';
};

const FETCH_LIMIT_MS = MINUTE;
const defaultFileOf = (mirror: Mirror): string => path.join(mirror.directory, 'default-branch');

/**
 * Brings origin's default branch and the `named` ones into the owner's repository, where their credentials work.
 * Only origin knows its default: a clone's record of it may be missing or old.
 */
export async function fetchOrigin(mirror: Mirror, named: string[], signal: AbortSignal | undefined): Promise<void> {
  const { owner, env } = mirror;
  await withTimeLimit(FETCH_LIMIT_MS, signal, async (limited) => {
    const wanted = named.map((branch) => `refs/heads/${branch}`);
    const listing = await ownersGit(owner, ['ls-remote', '--symref', 'origin', 'HEAD', 'refs/heads/*'], {
      env,
      signal: limited,
    });
    const [refs, head] = [refsIn(listing), /^ref: (\S+)\tHEAD$/m.exec(listing)?.[1] ?? ''];
    if (refs.has(head)) replaceVolatile(defaultFileOf(mirror), head.replace('refs/heads/', ''));
    const specs = [...new Set([...wanted, head, 'refs/heads/main', 'refs/heads/master'])].flatMap((ref) => {
      const tracking = ref.replace('refs/heads/', 'remotes/origin/');
      const isNews = refs.has(ref) && refs.get(ref) !== mirror.refs.get(`refs/owner/${tracking}`);
      return isNews ? `+${ref}:refs/${tracking}` : [];
    });
    if (specs.length > 0)
      await ownersGit(owner, ['fetch', '--quiet', '--no-write-fetch-head', 'origin', ...specs], {
        env,
        signal: limited,
      });
  });
}

/** A clone of a single branch knows of no other. False if origin does not answer. */
export async function originHas(directory: string, base: string): Promise<boolean> {
  const args = ['ls-remote', 'origin', `refs/heads/${base.replace(/^origin\//, '')}`];
  return !!(await withTimeLimit(10 * SECOND, undefined, (signal) => tryGit(directory, args, { signal }))).value;
}

/** Call `mirror.update` first. It notes a base that has been rewritten since it was last seen. */
export async function baseOf(mirror: Mirror, given: string | undefined): Promise<Base> {
  const base = await findBase(mirror, given);
  const seenRef = refOf('bases', base.name);
  const seen = mirror.refs.get(seenRef);
  if (base.place === 'fixed' || seen === base.commit) return base;
  const isRewritten = seen && !(await mirror.contains(base.commit, seen));
  // Another process may have noted it just now.
  await mirror
    .setRefs({ [seenRef]: base.commit, ...(isRewritten && { [`refs/former/${seen}`]: seen }) })
    .catch(() => mirror.refresh());
  return base;
}

async function findBase(mirror: Mirror, given: string | undefined): Promise<Base> {
  const { owner, refs } = mirror;
  const ofOrigin = hasOrigin(owner) ? readText(defaultFileOf(mirror)) : undefined;
  const name = given?.replace(/^origin\//, '') ?? ofOrigin ?? (await localDefaultOf(mirror));
  const [remote, local] = [refs.get(`refs/owner/remotes/origin/${name}`), refs.get(`refs/owner/heads/${name}`)];
  if (remote && hasOrigin(owner)) return { name, commit: remote, place: 'origin' };
  if (local) return { name, commit: local, place: 'local' };
  const commit = await commitOf(owner.path, name);
  if (!commit) {
    throw new Refusal(
      given ? `${owner.path} has no branch "${given}".` : `${owner.path} has no commit yet. Make a first one.`,
    );
  }
  await mirror.git(['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', ...asSource(owner), commit]);
  return { name, commit, place: 'fixed' };
}

async function localDefaultOf({ owner }: Mirror): Promise<string> {
  return (await defaultBranch(owner.path)) ?? 'HEAD';
}

/** How many commits the owner's own copy of the base has that origin's lacks. Work starts without them. */
export async function unpushedCount(mirror: Mirror, base: Base): Promise<number> {
  const local = mirror.ownersTipOf(base.name);
  if (!local || local === base.commit) return 0;
  return Number(await mirror.git(['rev-list', '--count', local, '--not', base.commit]));
}

/** The commits of `tip` that the base once had, and has since lost to a force-push. Only the newest are given. */
export async function removedFromBase(mirror: Mirror, base: string, tip: string): Promise<string[]> {
  const removed = new Set<string>();
  for (const [name, former] of mirror.refs) {
    const shared = name.startsWith('refs/former/') && (await mirror.ask(['merge-base', former, tip]));
    if (shared && shared !== tip && !(await mirror.contains(base, shared))) removed.add(shared);
  }
  return [...removed];
}

/**
 * Moves the base to `commit`, which descends from it. False if it has moved meanwhile.
 * A refusal, such as for the owner's uncommitted files, throws.
 */
export async function swapBase(mirror: Mirror, base: Base, commit: string): Promise<boolean> {
  const { owner, env } = mirror;
  const ref = `refs/heads/${base.name}`;
  await ownersGit(owner, ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', mirror.directory, commit], { env });
  const added = await publishLfs(mirror, [commit, '--not', base.commit]);
  if (base.place === 'origin') {
    await pushLfs(mirror, added);
    const args = ['--quiet', '--no-follow-tags', '--recurse-submodules=no', `--force-with-lease=${ref}:${base.commit}`];
    const push = (signal: AbortSignal): Promise<string> =>
      ownersGit(owner, ['push', ...args, 'origin', `${commit}:${ref}`], { env, signal });
    try {
      await withTimeLimit(5 * MINUTE, undefined, push);
    } catch (error) {
      if (/stale info|but expected|incorrect old value/.test(messageOf(error))) return false;
      throw error;
    }
    return true;
  }
  const checkedOut = (await listWorktrees(owner.path)).find(({ branch }) => branch === base.name)?.directory;
  if ((await commitOf(owner.path, ref)) !== base.commit) return false;
  // Unlike update-ref, fetch refuses a branch that is being rebased.
  if (!checkedOut)
    await ownersGit(owner, ['fetch', '--quiet', '--no-write-fetch-head', ...asSource(owner), `${commit}:${ref}`], {
      env,
    });
  else {
    const args = ['merge', '--quiet', '--ff-only', '--no-squash', '--no-overwrite-ignore', '--no-autostash', commit];
    await ownersGit({ ...owner, path: checkedOut }, args, { mustFinish: true });
  }
  return true;
}
