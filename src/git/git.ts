import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { SECOND, within } from '../sys/clock.js';
import { hasCode, Refusal } from '../sys/errors.js';
import { confine } from '../sys/sandbox/bubblewrap.js';
import type { Sandbox } from '../sys/sandbox/sandbox.js';
import { type Environment, OFFICE_TOKENS } from '../sys/secrets/variables.js';
import { oneLine, shellQuote } from '../sys/text.js';

export type GitOptions = {
  env?: Environment;
  signal?: AbortSignal;
  input?: string;
  /** Lets git finish even if this process dies, for a step that would do harm if it were cut short. */
  mustFinish?: boolean;
  /** For git in a checkout, whose settings and files may have it run what an agent wrote. */
  sandbox?: Sandbox;
};

/** git, bound to one repository. */
export type Git = (args: readonly string[], options?: GitOptions) => Promise<string>;

// A git that outlived its daemon would go on writing in a checkout that the next run has. Descriptor 3 closes when this
// process dies or wants git stopped. SIGTERM comes first, since git then deletes its lock files.
const WATCHED = `
{ trap '' TERM; read _ <&3; kill -s TERM 0; sleep 1; kill -s KILL 0; } <&- >&- 2>&- &
trap : TERM
"$@" 3<&-
code=$?
{ kill -s KILL $!; wait; } 2>&-
exit $code`;

/** These end by themselves, and do no harm meanwhile. */
const ONLY_READS = ['rev-parse', 'rev-list', 'for-each-ref', 'symbolic-ref', 'merge-base', 'ls-files', 'config'];

const IN_A_SANDBOX = /^(PATH|TZ|GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+|NOSYSTEM)|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL))$/;

/** The options with which a fetch reads a repository from inside `sandbox`, so that it gets only what can be seen there. */
export function readingInside(sandbox: Sandbox | undefined): string[] {
  if (!sandbox) return [];
  const { argv } = confine({ argv: ['git', 'upload-pack'], cwd: '/', env: {} }, sandbox);
  const env = [`PATH=${process.env.PATH}`, `HOME=${sandbox.home}`, 'GIT_PROTOCOL=version=2'];
  return [`--upload-pack=${['/usr/bin/env', '-i', ...env, ...argv].map(shellQuote).join(' ')}`];
}

/** Runs git in `directory` and gives its output without the last line end. A failure is a Refusal in git's words. */
export async function git(directory: string, args: readonly string[], options: GitOptions = {}): Promise<string> {
  const { env, signal, input, mustFinish, sandbox } = options;
  const failure = (why: string): Refusal => new Refusal(`git ${args[0]} failed in ${directory}: ${why}`);
  if (signal?.aborted) throw failure('It was stopped.');
  // Inside a git hook, these would point every call at the hook's repository.
  const unset = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined, GIT_COMMON_DIR: undefined };
  // Hooks are the repository's code, which an agent may have written.
  const isPassed = (name: string): boolean => (sandbox ? IN_A_SANDBOX.test(name) : !OFFICE_TOKENS.test(name));
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => isPassed(name)));
  // With no terminal, a password prompt fails at once instead of waiting.
  const whole = { ...inherited, ...unset, GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', LC_ALL: 'C', ...env };
  const program = confine({ argv: ['git', '-C', directory, ...args], cwd: '/', env: whole }, sandbox);
  // A shell and a watcher would double what a brief question costs.
  const isWatched = !mustFinish && (!!signal || !!sandbox || !ONLY_READS.includes(args[0] ?? ''));
  const [file = '', ...rest] = isWatched ? ['/bin/sh', '-c', WATCHED, 'git', ...program.argv] : program.argv;
  const child = spawn(file, rest, {
    env: program.env,
    stdio: [input ? 'pipe' : 'ignore', 'pipe', 'pipe', isWatched ? 'pipe' : 'ignore'],
    detached: true,
  });
  if (child.pid === undefined) {
    const [error] = await once(child, 'error');
    throw hasCode(error, 'ENOENT') ? failure('git is not installed.') : error;
  }
  const [stdin, stdout, stderr, lifeline] = child.stdio as unknown as [Socket | null, Socket, Socket, Socket | null];
  const [output, complaints]: [Buffer[], Buffer[]] = [[], []];
  const readAll = (pipe: Socket, chunks: Buffer[]): Promise<unknown> =>
    new Promise((resolve) => pipe.on('data', (chunk: Buffer) => chunks.push(chunk)).once('close', resolve));
  const [outputEnded, complaintsEnded] = [readAll(stdout, output), readAll(stderr, complaints)];
  // git may end without reading its input.
  stdin?.on('error', () => {}).end(input ?? '');
  const stop = (): void => void lifeline?.destroy();
  signal?.addEventListener('abort', stop);

  const [code] = await once(child, 'exit');
  signal?.removeEventListener('abort', stop);
  stop();
  // A server that a hook started, or ssh's shared connection, holds stderr for as long as it lives.
  await (code === 0 ? outputEnded : within(SECOND, complaintsEnded));
  for (const pipe of [stdout, stderr]) pipe.unref();
  if (code === 0) return Buffer.concat(output).toString().replace(/\n$/, '');
  throw failure(signal?.aborted ? 'It was stopped.' : oneLine(Buffer.concat(complaints).toString(), 400));
}

/** Settings for one call, as its environment. They hold for the programs that git starts, too. */
export function withSettings(settings: Record<string, string>): Environment {
  const first = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  const entries = Object.entries(settings).flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...Object.fromEntries(entries), GIT_CONFIG_COUNT: String(first + entries.length / 2) };
}

/** The entries of what git printed with `-z`. */
export function namesIn(output: string | undefined): string[] {
  return output?.split('\0').filter(Boolean) ?? [];
}

export const shortCommit = (commit: string): string => commit.slice(0, 10);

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

export type ListedWorktree = { directory: string; branch?: string };

/** The main checkout comes first. */
export async function listWorktrees(repo: string): Promise<ListedWorktree[]> {
  const records = (await git(repo, ['worktree', 'list', '--porcelain'])).split('\n\n').filter(Boolean);
  return records.map((record) => ({
    directory: /^worktree (.*)/.exec(record)?.[1] ?? '',
    branch: /^branch refs\/heads\/(.*)/m.exec(record)?.[1],
  }));
}
