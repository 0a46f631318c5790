import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { SECOND, within } from '../sys/clock.js';
import { Refusal } from '../sys/errors.js';
import { send } from '../sys/processes/marks.js';
import { type Environment, OFFICE_TOKENS } from '../sys/secrets/variables.js';
import { oneLine } from '../sys/text.js';

export type GitOptions = { env?: Environment; signal?: AbortSignal };

/** Runs git in `directory` and gives its output without the last line end. A failure is a Refusal in git's words. */
export function git(directory: string, args: readonly string[], { env, signal }: GitOptions = {}): Promise<string> {
  // Inside a git hook, these would point every call at the hook's repository.
  const unset = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined, GIT_COMMON_DIR: undefined };
  // Hooks are the repository's code, which an agent may have written.
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OFFICE_TOKENS.test(name)));
  // With no terminal, a password prompt fails at once instead of waiting.
  const child = spawn('git', ['-C', directory, ...args], {
    env: { ...inherited, ...unset, GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', LC_ALL: 'C', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
  child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
  const endOf = (stream: Readable): Promise<void> => new Promise((resolve) => stream.once('close', resolve));
  const [stdoutEnded, stderrEnded] = [endOf(child.stdout), endOf(child.stderr)];
  return new Promise((resolve, reject) => {
    const fail = (why: string): void => reject(new Refusal(`git ${args[0]} failed in ${directory}: ${why}`));
    const stop = (): void => {
      if (child.pid) send(-child.pid, 'SIGTERM');
      fail('It was stopped.');
    };
    if (signal?.aborted) stop();
    signal?.addEventListener('abort', stop);
    child.once('error', (error) => fail(`git could not be started (${error.message}).`));
    child.once('exit', async (code) => {
      await stdoutEnded;
      // A server that a hook started, or ssh's shared connection, holds stderr for as long as it lives.
      if (code !== 0) await within(SECOND, stderrEnded);
      (child.stderr as Socket).unref();
      signal?.removeEventListener('abort', stop);
      if (code === 0) resolve(Buffer.concat(stdout).toString().replace(/\n$/, ''));
      else fail(oneLine(Buffer.concat(stderr).toString(), 400));
    });
  });
}

/** For questions that git answers by failing. */
export function tryGit(directory: string, args: readonly string[], options?: GitOptions): Promise<string | undefined> {
  return git(directory, args, options).catch(() => undefined);
}

export function commitOf(directory: string, revision: string): Promise<string | undefined> {
  return tryGit(directory, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]);
}

/** Undefined when HEAD is detached. */
export async function currentBranch(directory: string): Promise<string | undefined> {
  return (await git(directory, ['branch', '--show-current'])) || undefined;
}

/** The branch that `origin` calls its default, else a local main or master, else the one checked out. */
export async function defaultBranch(directory: string): Promise<string | undefined> {
  const remote = await tryGit(directory, ['symbolic-ref', '--quiet', 'refs/remotes/origin/HEAD']);
  if (remote && (await commitOf(directory, remote))) return remote.slice('refs/remotes/origin/'.length);
  for (const name of ['main', 'master']) if (await commitOf(directory, `refs/heads/${name}`)) return name;
  return currentBranch(directory);
}

export async function isAncestor(directory: string, older: string, newer: string): Promise<boolean> {
  return (await tryGit(directory, ['merge-base', '--is-ancestor', older, newer])) !== undefined;
}

/** Paths that no commit holds as they are: changed or untracked ones, and those that git ignores. */
export async function looseFiles(directory: string): Promise<{ changed: string[]; ignored: string[] }> {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal', '--ignored=matching'];
  const entries = (await git(directory, args)).split('\0').filter(Boolean);
  const paths = (ignored: boolean): string[] =>
    entries.filter((entry) => entry.startsWith('!!') === ignored).map((entry) => entry.slice(3));
  return { changed: paths(false), ignored: paths(true) };
}

export type ListedWorktree = { directory: string; branch?: string; locked?: string };

/** The main checkout comes first. */
export async function listWorktrees(repo: string): Promise<ListedWorktree[]> {
  const records = (await git(repo, ['worktree', 'list', '--porcelain'])).split('\n\n').filter(Boolean);
  return records.map((record) => ({
    directory: /^worktree (.*)/.exec(record)?.[1] ?? '',
    branch: /^branch refs\/heads\/(.*)/m.exec(record)?.[1],
    locked: /^locked ?(.*)/m.exec(record)?.[1],
  }));
}
