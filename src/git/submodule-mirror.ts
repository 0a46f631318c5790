// Each submodule has a mirror of its own inside its parent's, with the commits that have been pointed to. They come from
// the owner's copy of the submodule, or else from its address, and never from a checkout.

import path from 'node:path';
import { MINUTE, withTimeLimit } from '../sys/clock.js';
import { messageOf } from '../sys/errors.js';
import { digest } from '../sys/random.js';
import { exists } from '../sys/read.js';
import { readPlainFile } from '../sys/scratch.js';
import { writeVolatile } from '../sys/write.js';
import type { Git, GitOptions } from './git.js';
import { namesIn, withSettings } from './git.js';
import { initMirror, Mirror } from './mirror.js';
import { hideLogin, resolvedUrl } from './owner-settings.js';
import type { Repository } from './repository.js';
import { asSource, QUIET_SETTINGS, settingOf, settingsIn } from './repository.js';

/** As one commit has it. It has no `url` if .gitmodules does not name it. */
export type Submodule = { name: string; path: string; url?: string; pointer: string; isSkipped: boolean };

const FETCH_LIMIT_MS = 10 * MINUTE;
const isRelative = (url: string): boolean => /^\.\.?\//.test(url);

/** Where the `.git` of a working tree leads, be it a folder or a file that names one. */
export function gitDirectoryOf(top: string): string {
  const dotGit = path.join(top, '.git');
  const named = /^gitdir: (.*)/.exec(readPlainFile(top, '.git') ?? '')?.[1];
  return named ? path.resolve(top, named) : dotGit;
}

/** A relative address leads from the parent's origin, or from its folder if it has none. */
function addressOf(parent: Repository, { name, url = '' }: Submodule): string {
  const own = settingOf(parent, `submodule.${name}.url`);
  if (own || !isRelative(url)) return own ?? url;
  let address = resolvedUrl(parent, settingOf(parent, 'remote.origin.url') ?? parent.top).replace(/\/*$/, '/');
  for (const step of url.split('/').filter((one) => one && one !== '.'))
    address = step === '..' ? address.replace(/[^/:]*\/$/, '') : `${address}${step}/`;
  return address.replace(/\/$/, '');
}

/** The owner's copy, which need not exist. It takes the parent's settings, less those that are about the parent alone. */
function ownersCopy(parent: Repository, declared: Submodule): Repository {
  const top = path.join(parent.top, declared.path);
  const kept = path.join(parent.gitDirectory, 'modules', declared.name);
  const gitDirectory = exists(path.join(top, '.git')) ? gitDirectoryOf(top) : kept;
  const address = addressOf(parent, declared);
  // git lets .gitmodules name a folder of this machine only where the owner allows it, or beside a parent that is one.
  const isTrusted = address !== declared.url || settingOf(parent, `submodule.${declared.name}.url`) !== undefined;
  const settings: Repository['settings'] = [
    ...parent.settings.filter(([key]) => !/^(remote\.|submodule\.|lfs\.url$|core\.hookspath$)/.test(key)),
    ['remote.origin.url', address],
    ['remote.origin.fetch', '+refs/heads/*:refs/remotes/origin/*'],
  ];
  if (isTrusted) settings.push(['protocol.file.allow', 'always']);
  return { ...parent, path: top, top, prefix: '', gitDirectory, settings };
}

export function submoduleMirror(parent: Mirror, declared: Submodule): Mirror {
  const directory = path.join(parent.directory, 'submodules', `${digest(declared.name, 12)}.git`);
  return new Mirror(directory, ownersCopy(parent.owner, declared), parent.takeTurn, parent.env);
}

export const isInitialised = ({ owner }: Mirror): boolean => exists(path.join(owner.top, '.git'));

/** Makes sure that the submodule's mirror has `commit`. Gives the reason if it cannot be had. */
export async function supplyCommit(mirror: Mirror, commit: string, signal: AbortSignal): Promise<string | undefined> {
  const { owner, directory } = mirror;
  const [ref, made] = [`refs/pointers/${commit}`, path.join(directory, 'made')];
  if (mirror.refs.has(ref)) return undefined;
  if (!exists(made)) {
    await mirror.takeTurn(async () => {
      if (!exists(made)) await initMirror(directory, owner.objectFormat);
      writeVolatile(made, '');
    });
  }
  await mirror.refresh();
  if (mirror.refs.has(ref)) return undefined;

  const forFetching = owner.settings.filter(([key]) =>
    /^(credential|http|url|protocol)\.|^core\.sshcommand$/.test(key),
  );
  const env = {
    ...withSettings({ ...QUIET_SETTINGS, ...Object.fromEntries(forFetching) }),
    GIT_PROTOCOL_FROM_USER: '0',
  };
  const fetch = (source: string[], spec: string, options: GitOptions): Promise<unknown> =>
    withTimeLimit(FETCH_LIMIT_MS, signal, (limited) => {
      const args = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--update-shallow', ...source, spec];
      return mirror.git(args, { ...options, signal: limited });
    });
  const address = settingOf(owner, 'remote.origin.url') ?? '';
  const tries = [
    () => fetch(asSource(owner), `${commit}:${ref}`, {}),
    () => fetch(['--', address], `${commit}:${ref}`, { env }),
    // Some servers give only whole branches.
    async () => {
      await fetch(['--', address], '+refs/heads/*:refs/fetched/*', { env });
      await mirror.ask(['update-ref', ref, commit]);
    },
  ];
  let reason = `${hideLogin(address)} does not have it.`;
  for (const attempt of address ? tries : tries.slice(0, 1)) {
    const failure = await attempt().then(() => undefined, messageOf);
    signal.throwIfAborted();
    // Another run may have fetched it at the same time.
    await mirror.refresh();
    if (mirror.refs.has(ref)) return undefined;
    if (failure && attempt === tries.at(-1)) reason = `${hideLogin(address)} cannot be fetched from.`;
  }
  return reason;
}

/** Each submodule's commit by its path, from `ls-tree -z` or `ls-files --stage -z`. */
export function gitlinksIn(listing: string): Map<string, string> {
  const found = namesIn(listing).map((entry) => /^160000 (?:commit )?([\da-f]+)(?: 0)?\t(.*)$/s.exec(entry));
  return new Map(found.flatMap((match) => (match ? [[match[2] ?? '', match[1] ?? '']] : [])));
}

/** An include would have git read any file of this machine. */
export async function gitmodulesIn(git: Git, commit: string): Promise<Map<string, string>> {
  const args = ['config', '--no-includes', '--blob', `${commit}:.gitmodules`, '--list', '-z'];
  return new Map(settingsIn(await git(args).catch(() => undefined)));
}

export async function declaredIn(git: Git, commit: string): Promise<Submodule[]> {
  const pointers = gitlinksIn(await git(['ls-tree', '-r', '-d', '-z', commit]));
  const settings = await gitmodulesIn(git, commit);
  return [...pointers].map(([folder, pointer]) => {
    const key = [...settings].find(([other, value]) => other.endsWith('.path') && value === folder)?.[0];
    const name = key?.slice('submodule.'.length, -'.path'.length) ?? folder;
    const isSkipped = settings.get(`submodule.${name}.update`) === 'none';
    return { name, path: folder, url: settings.get(`submodule.${name}.url`), pointer, isSkipped };
  });
}
