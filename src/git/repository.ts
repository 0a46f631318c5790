// The owner's own repository. Only the daemon and the commands write to it, and they never run its hooks.

import fs from 'node:fs';
import path from 'node:path';
import { messageOf, Refusal } from '../sys/errors.js';
import { list, readText, stat } from '../sys/read.js';
import { shellQuote } from '../sys/text.js';
import type { GitOptions } from './git.js';
import { git, listWorktrees, namesIn, tryGit, withSettings } from './git.js';

export type Repository = {
  /** As repos.yaml gives it: the top of a working tree, or a folder in one. */
  path: string;
  /** The .git folder, which all its worktrees share. */
  gitDirectory: string;
  top: string;
  /** Leads from `top` to `path`. */
  prefix: string;
  objectFormat: string;
  /** Its configuration as git resolves it there, conditional includes too. Sections and keys are in lower case. */
  settings: [key: string, value: string][];
};

/** Refuses, with the cause and the remedy, a folder that intray cannot work from. */
export async function openRepository(directory: string): Promise<Repository> {
  if (!stat(directory)?.isDirectory())
    throw new Refusal(`${directory} does not exist. Clone it there, or correct the path.`);
  const [location, listed] = await Promise.all([
    locateRepository(directory),
    tryGit(directory, ['config', '--list', '-z']),
  ]);
  const settings = settingsIn(listed);
  const partial = settings.flatMap(([key]) => /^remote\.(.*)\.partialclonefilter$/.exec(key)?.[1] ?? []).at(0);
  if (partial) {
    const there = `git -C ${shellQuote(directory)}`;
    throw new Refusal(
      `${directory} is a partial clone, which lacks files that a checkout needs. Complete it with: ` +
        `${there} fetch --refetch --no-filter ${shellQuote(partial)} && ` +
        `${there} config --unset ${shellQuote(`remote.${partial}.partialclonefilter`)}`,
    );
  }
  return { ...location, settings };
}

export type RepositoryLocation = Omit<Repository, 'settings'>;

/** Where `directory` lies in git's eyes. Refused if it is in no repository. */
export async function locateRepository(directory: string): Promise<RepositoryLocation> {
  const questions = ['--git-common-dir', '--show-object-format', '--show-cdup', '--show-prefix'];
  const answers = await git(directory, ['rev-parse', '--path-format=absolute', ...questions]).catch(
    (error: unknown) => {
      throw whyNoRepository(directory, error);
    },
  );
  const [gitDirectory = '', objectFormat = '', up = '', prefix = ''] = answers.split('\n');
  const top = path.resolve(fs.realpathSync(directory), up);
  return { path: directory, gitDirectory: fs.realpathSync(gitDirectory), top, prefix, objectFormat };
}

/** From `git config --list -z`. */
export function settingsIn(listed: string | undefined): Repository['settings'] {
  return namesIn(listed).map((entry) => {
    const [key = '', ...lines] = entry.split('\n');
    return [key, lines.length > 0 ? lines.join('\n') : 'true'];
  });
}

function whyNoRepository(directory: string, error: unknown): unknown {
  const message = messageOf(error);
  const distrusted = /(?:dubious ownership in repository at|unsafe repository \()\s?'(.*?)'/.exec(message)?.[1];
  if (distrusted) {
    const remedy = `git config --global --add safe.directory ${shellQuote(distrusted)}`;
    return new Refusal(`${directory} belongs to another user, so git refuses to read it. If you trust it: ${remedy}`);
  }
  if (!message.includes('not a git repository')) return error;
  return new Refusal(`${directory} is not a git repository. Run "git init" in it.`);
}

export function settingOf({ settings }: Repository, key: string): string | undefined {
  return settings.findLast(([other]) => other === key)?.[1];
}

export function hasOrigin(repository: Repository): boolean {
  return settingOf(repository, 'remote.origin.url') !== undefined;
}

/** For git in the owner's repository and in the mirror: no hook, no upkeep in the background, and durable refs. */
export const QUIET_SETTINGS: Record<string, string> = {
  'core.hooksPath': '/dev/null',
  'core.fsync': 'committed,reference',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'fetch.recurseSubmodules': 'false',
};

export function ownersGit(
  { path: directory }: Repository,
  args: readonly string[],
  options?: GitOptions,
): Promise<string> {
  return git(directory, args, { ...options, env: { ...withSettings(QUIET_SETTINGS), ...options?.env } });
}

/** The arguments by which a fetch names it. The owner's `safe.directory` is for its folder, and git would want .git too. */
export function asSource({ gitDirectory }: Repository): string[] {
  return [`--upload-pack=git -c ${shellQuote(`safe.directory=${gitDirectory}`)} upload-pack`, gitDirectory];
}

/** Each ref's commit, from lines of a commit and a name. */
export function refsIn(listing: string): Map<string, string> {
  return new Map(
    [...listing.matchAll(/^([\da-f]+)\s(refs\/.*)$/gm)].map(([, commit = '', name = '']) => [name, commit]),
  );
}

export const LIST_REFS: string[] = ['for-each-ref', '--format=%(objectname) %(refname)'];

/** Whether the owner has the branch checked out, or is rebasing or bisecting it, when it looks as if they had not. */
export async function isInUse(repository: Repository, branch: string): Promise<boolean> {
  if ((await listWorktrees(repository.path)).some((worktree) => worktree.branch === branch)) return true;
  const linked = path.join(repository.gitDirectory, 'worktrees');
  return [repository.gitDirectory, ...list(linked).map((name) => path.join(linked, name))].some((directory) =>
    ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'].some(
      (file) => readText(path.join(directory, file))?.trim().replace('refs/heads/', '') === branch,
    ),
  );
}
