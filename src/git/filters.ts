// A filter turns a file into what is stored of it, as git-crypt does. Where one is lacking, git stores the plain file
// and says nothing.

import path from 'node:path';
import { messageOf } from '../sys/errors.js';
import { findProgram } from '../sys/processes/find-program.js';
import { readText } from '../sys/read.js';
import { readPlainFile } from '../sys/scratch.js';
import type { Git } from './git.js';
import { namesIn } from './git.js';
import { hasGitLfs } from './lfs.js';
import type { Repository } from './repository.js';
import { settingOf } from './repository.js';

/** Its key or its program lies in the owner's .git, which a checkout does not get. */
const NEEDS_OWNERS_GIT = /git-crypt|transcrypt|\.git\/|git-(common-)?dir/;
const SHELL_WORDS = /^(cd|exec|eval|if|case|for|while|set|export|command|\.)$/;

function commandsOf(owner: Repository, filter: string): string[] {
  return ['process', 'clean', 'smudge'].flatMap((step) => settingOf(owner, `filter.${filter}.${step}`) || []);
}

function isUninstalled(command: string): boolean {
  // A relative path leads to a file of the repository's own.
  const program = /^["']?([\w.-]+|\/[\w./-]+)["']?(\s|$)/.exec(command)?.[1];
  return !!program && !SHELL_WORDS.test(program) && !findProgram(program, process.env.PATH);
}

/** As far as can be told without running it. */
export function isLacking(owner: Repository, filter: string): boolean {
  if (filter === 'lfs') return !hasGitLfs();
  const commands = commandsOf(owner, filter);
  return commands.length === 0 || commands.some((command) => NEEDS_OWNERS_GIT.test(command) || isUninstalled(command));
}

/** Switches off the filters that cannot work in a checkout, so that its other files can still be worked on. */
export function filterSettings(owner: Repository): [string, string][] {
  const names = new Set(owner.settings.flatMap(([key]) => /^filter\.(.*)\.[^.]+$/.exec(key)?.[1] ?? []));
  const off = [...names]
    .filter((name) => isLacking(owner, name))
    .flatMap((name): [string, string][] => [
      [`filter.${name}.process`, ''],
      [`filter.${name}.clean`, ''],
      [`filter.${name}.smudge`, ''],
      [`filter.${name}.required`, 'false'],
      [`diff.${name}.textconv`, 'cat'],
    ]);
  // The owner may never have run "git lfs install", or may skip the content.
  const lfs: [string, string][] = [
    ['filter.lfs.process', 'git-lfs filter-process'],
    ['filter.lfs.required', 'true'],
    ['lfs.storage', 'lfs'],
  ];
  return [...off, ...(hasGitLfs() ? lfs : [])];
}

export const isAttributesFile = (file: string): boolean => path.basename(file) === '.gitattributes';

const hasFilter = (attributes: string | undefined): boolean => !!attributes?.includes('filter=');

/** Whether a filter may apply to one of `files`, in the checkout at `top` or the owner's. It asks no git. */
export function mayBeFiltered(owner: Repository, top: string, files: string[]): boolean {
  const folders = new Set(['.']);
  for (const file of files)
    for (let folder = path.dirname(file); !folders.has(folder); folder = path.dirname(folder)) folders.add(folder);
  return (
    files.some(isAttributesFile) ||
    settingOf(owner, 'core.attributesfile') !== undefined ||
    hasFilter(readText(path.join(owner.gitDirectory, 'info/attributes'))) ||
    [...folders].some((folder) =>
      [top, owner.top].some((tree) => hasFilter(readPlainFile(tree, path.join(folder, '.gitattributes')))),
    )
  );
}

/** Each of `files` that has a filter, with its name. `cached` goes by the index's attributes, not the files'. */
export async function filtersOf(git: Git, files: string[], cached: boolean): Promise<[string, string][]> {
  const args = ['check-attr', ...(cached ? ['--cached'] : []), '-z', '--stdin', 'filter'];
  const fields = namesIn(await git(args, { input: files.map((file) => `${file}\0`).join('') }));
  return fields.flatMap((file, index): [string, string][] => {
    const filter = fields[index + 2] ?? '';
    return index % 3 === 0 && !['unspecified', 'unset', 'set'].includes(filter) ? [[file, filter]] : [];
  });
}

/** Runs the filter on the file, since git passes over the failure of one that is not marked as required. */
export async function failsOn(git: Git, owner: Repository, filter: string, file: string): Promise<boolean> {
  if (!settingOf(owner, `filter.${filter}.clean`) && !settingOf(owner, `filter.${filter}.process`)) return false;
  const hash = (...source: string[]): Promise<string> =>
    git(['-c', `filter.${filter}.required=true`, 'hash-object', ...source]);
  // The file may be gone by now.
  return hash('--', file)
    .catch((error: unknown) =>
      /could not open/.test(messageOf(error)) ? hash(`--path=${file}`, '--stdin') : Promise.reject(error),
    )
    .then(
      () => false,
      () => true,
    );
}
