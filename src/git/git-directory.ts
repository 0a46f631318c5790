// A checkout's git directories are written as plain files, which is many times quicker than a clone.

import fs from 'node:fs';
import path from 'node:path';
import { GONE, tolerating } from '../sys/errors.js';
import { readText } from '../sys/read.js';
import { makeDirectoryUnder, readPlainFile } from '../sys/scratch.js';
import { makeDirectory, remove, replaceVolatile, writeVolatile } from '../sys/write.js';
import type { Base } from './base.js';
import { filterSettings } from './filters.js';
import type { Mirror } from './mirror.js';
import { formatSettings, settingsForCheckout } from './owner-settings.js';

/** `findings` is the configuration that `git init` wrote on this filesystem. */
export type GitDirectorySpec = { head: string; findings: string; settings: [string, string][]; excludes: string[] };

export function writeGitDirectory(directory: string, mirror: Mirror, spec: GitDirectorySpec): void {
  const { owner } = mirror;
  const ownersFile = (file: string): string => readText(path.join(owner.gitDirectory, file)) ?? '';
  const files = {
    HEAD: `${spec.head}\n`,
    config: spec.findings + formatSettings([...settingsForCheckout(owner), ...filterSettings(owner), ...spec.settings]),
    'info/exclude': [ownersFile('info/exclude'), ...spec.excludes, ''].join('\n'),
    'info/attributes': ownersFile('info/attributes'),
  };
  for (const folder of ['refs/heads', 'refs/tags', 'objects', 'info']) makeDirectory(path.join(directory, folder));
  for (const [file, content] of Object.entries(files)) {
    if (content) writeVolatile(path.join(directory, file), content);
    else remove(path.join(directory, file));
  }
  borrowObjects(directory, mirror);
}

/** git-lfs follows this too, to the content in the mirror. */
export function borrowObjects(directory: string, mirror: Mirror): void {
  makeDirectoryUnder(path.dirname(directory), `${path.basename(directory)}/objects/info`);
  replaceVolatile(path.join(directory, 'objects/info/alternates'), `${path.join(mirror.directory, 'objects')}\n`);
  const shallow = readText(path.join(mirror.directory, 'shallow'));
  if (shallow) replaceVolatile(path.join(directory, 'shallow'), shallow);
}

/** The owner's branches and tags, the base, and `branch` at `commit`. */
export function writeRefs(directory: string, mirror: Mirror, branch: string, commit: string, base: Base): void {
  const refs = new Map<string, string>();
  for (const [name, at] of mirror.refs) {
    const shown = /^refs\/(owner|tags)\//.test(name) ? name.replace('refs/owner/', 'refs/') : undefined;
    const isInTheWay =
      `${shown}/`.startsWith(`refs/heads/${branch}/`) || `refs/heads/${branch}`.startsWith(`${shown}/`);
    // The branches of other tasks are none of this one's business.
    if (shown && !isInTheWay && !/^refs\/(heads|remotes\/[^/]+)\/intray\//.test(shown)) refs.set(shown, at);
  }
  if (base.place !== 'fixed') refs.set(`refs/heads/${base.name}`, base.commit);
  refs.set(`refs/heads/${branch}`, commit);
  writeVolatile(path.join(directory, 'packed-refs'), [...refs].map(([name, at]) => `${at} ${name}\n`).join(''));
}

/** What a ref holds if it lies in a file of its own, as it does after a commit. That spares a git process. */
export function looseRef(directory: string, name: string): string | undefined {
  const read = (ref: string): string => (ref.includes('..') ? '' : (readPlainFile(directory, ref) ?? ''));
  const text = read(name);
  const target = /^ref: (refs\/heads\/.*)/.exec(text)?.[1];
  return /^([\da-f]{40,64})\n$/.exec(target ? read(target) : text)?.[1];
}

/**
 * Deletes links and named pipes from the places in a run's git directory that the daemon reads or writes.
 * A confined run could otherwise have the daemon write where it cannot itself.
 */
export function removeTraps(directory: string): void {
  const kindOf = (file: string): fs.Stats | undefined =>
    tolerating(GONE, () => fs.lstatSync(file, { throwIfNoEntry: false }));
  const own = kindOf(directory);
  if (own && !own.isDirectory()) remove(directory);
  if (!own?.isDirectory()) return;
  const folders = ['.', 'info', 'objects', 'objects/info', 'refs', 'modules'];
  for (const folder of folders) {
    const entries = tolerating(GONE, () => fs.readdirSync(path.join(directory, folder), { withFileTypes: true })) ?? [];
    for (const entry of entries) {
      if (!entry.isDirectory() && !entry.isFile()) remove(path.join(directory, folder, entry.name));
      else if (entry.isDirectory() && folder.startsWith('refs')) folders.push(`${folder}/${entry.name}`);
    }
  }
}
