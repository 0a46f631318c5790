// Forge's hooks act on any unfinished workspace in .specs: they keep the model from stopping, and tell it to abandon
// that one. So while an entry runs, the others wait in a hidden folder. Each goes and returns by one rename, and the
// folder is the only record, so a crash at any point leaves every workspace in one place or the other.
import path from 'node:path';
import { currentBranch, defaultBranch, git, tryGit } from '../../../git/git.js';
import { exists, list, readBytes, readText, stat } from '../../../sys/read.js';
import { move, moveIfFree, remove, removeIfEmpty, syncDirectory, writeDurably } from '../../../sys/write.js';
import { holderOf } from '../lock.js';
import { CHECKOUT_LOCK } from '../paths.js';
import { parseState } from './state.js';

export function asideFolder(specs: string): string {
  return path.join(specs, '.intray-set-aside');
}

export function namesSetAside(specs: string): string[] {
  return visibleIn(asideFolder(specs));
}

/**
 * Sets aside every unfinished workspace but `own`. `maySwitch`: the caller may yet leave the current branch, and a
 * workspace that only this branch holds must be there for git to take away.
 */
export async function setAside(specs: string, own: string | undefined, { maySwitch = false } = {}): Promise<void> {
  const names = visibleIn(specs).filter((name) => name !== own && isUnfinished(path.join(specs, name)));
  if (names.length === 0 || (await isAnotherBatchRunning(specs))) return;
  const folder = asideFolder(specs);
  // Synced, unlike `hideFromGit`: the workspaces must still be hidden after a power cut.
  if (!readText(path.join(folder, '.gitignore'))) await writeDurably(path.join(folder, '.gitignore'), '*\n');
  for (const name of names) {
    const tracked = await trackedIn(specs, name);
    if (maySwitch && tracked.length > 0 && !(await isOnDefaultBranch(specs, name))) continue;
    moveIfFree(path.join(specs, name), path.join(folder, name));
    // Otherwise an agent's `git add -A` would commit their deletion, and its `git reset --hard` bring them back.
    await markInIndex(specs, '--skip-worktree', tracked);
  }
  await Promise.all([folder, specs].map(syncDirectory));
}

/** Also brings back what a batch that was killed left there. */
export async function bringBack(specs: string): Promise<void> {
  const names = namesSetAside(specs);
  if (names.length === 0 || (await isAnotherBatchRunning(specs))) return;
  const folder = asideFolder(specs);
  for (const name of names) {
    const [kept, home] = [path.join(folder, name), path.join(specs, name)];
    await markInIndex(specs, '--no-skip-worktree', await trackedIn(specs, name));
    if (moveIfFree(kept, home) === 'occupied') mergeBack(kept, home);
  }
  await Promise.all([specs, folder].map(syncDirectory));
}

/** Git, or a person, has made the folder again. Nothing is overwritten: what differs comes back beside it. */
function mergeBack(kept: string, home: string): void {
  const inBoth = (file: string): [string, string] => [path.join(kept, file), path.join(home, file)];
  const isAnother = inBoth('state.json').every(exists) && !isSameFile(...inBoth('state.json'));
  for (const [from, to] of isAnother ? [] : list(kept).map(inBoth)) {
    if (moveIfFree(from, to) === 'occupied' && isSameFile(from, to)) remove(from);
  }
  removeIfEmpty(kept);
  let count = 2;
  while (exists(`${home}-${count}`)) count++;
  move(kept, `${home}-${count}`);
}

function isSameFile(one: string, other: string): boolean {
  const [a, b] = [one, other].map((file) => (stat(file)?.isFile() ? readBytes(file) : undefined));
  return a !== undefined && b !== undefined && a.equals(b);
}

/** As the hooks' `.specs/*` has it: whatever its name, unless that starts with a dot. */
function visibleIn(folder: string): string[] {
  return list(folder).filter((name) => !name.startsWith('.'));
}

function isUnfinished(workspace: string): boolean {
  const file = path.join(workspace, 'state.json');
  const { status } = parseState((stat(file)?.isFile() && readText(file)) || '');
  return status !== undefined && status !== 'completed' && status !== 'abandoned';
}

/** The tools may be called, for another queue file, in a checkout that a batch holds. */
export async function isAnotherBatchRunning(specs: string): Promise<boolean> {
  const gitDirectory = await tryGit(specs, ['rev-parse', '--absolute-git-dir']);
  const holder = gitDirectory ? await holderOf(path.join(gitDirectory, CHECKOUT_LOCK)) : undefined;
  return holder !== undefined && holder.pid !== process.pid;
}

async function trackedIn(specs: string, name: string): Promise<string[]> {
  const files = await tryGit(specs, ['ls-files', '-z', '--', `:(literal)${name}`]);
  return files?.split('\0').filter(Boolean) ?? [];
}

async function isOnDefaultBranch(specs: string, name: string): Promise<boolean> {
  const base = await defaultBranch(specs);
  if (base === (await currentBranch(specs))) return true;
  return (await tryGit(specs, ['cat-file', '-e', `refs/heads/${base}:./${name}/state.json`])) !== undefined;
}

async function markInIndex(specs: string, flag: string, files: string[]): Promise<void> {
  if (files.length > 0) await git(specs, ['update-index', flag, '--', ...files]);
}
