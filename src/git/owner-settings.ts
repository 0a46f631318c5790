// What a checkout takes over from the owner's repository, since a clone would lose it.

import fs from 'node:fs';
import path from 'node:path';
import { exists, list, stat } from '../sys/read.js';
import type { Mount } from '../sys/sandbox/sandbox.js';
import { readable } from '../sys/sandbox/sandbox.js';
import { copyTree, link } from '../sys/scratch.js';
import { makeDirectory } from '../sys/write.js';
import type { Repository } from './repository.js';
import { settingOf } from './repository.js';

type Setting = [key: string, value: string];

const CARRIED =
  /^(core\.(autocrlf|eol|safecrlf|whitespace|excludesfile|attributesfile|hookspath)$|(author|committer|merge|diff|filter)\.)/;
const FOR_PUSHING = /^(credential|http|url|push|remote)\.|^lfs\.(?!storage)|^core\.sshcommand$/;

/** The owner's name and address, or intray's where they have none. */
export function identityIn({ settings }: Pick<Repository, 'settings'>): Setting[] {
  const own = settings.filter(([key]) => /^user\.(name|email)$/.test(key));
  return [['user.name', 'intray'], ['user.email', process.env.EMAIL ?? 'intray@localhost'], ...own];
}

/** Runs commit unsigned: a key is the owner's, and may ask for a passphrase. */
export function settingsForCheckout(owner: Repository): Setting[] {
  return [
    ...identityIn(owner),
    ...owner.settings.filter(([key]) => CARRIED.test(key)),
    ['commit.gpgsign', 'false'],
    ['tag.gpgsign', 'false'],
    ['gc.auto', '0'],
    ['maintenance.auto', 'false'],
    ['core.fsmonitor', 'false'],
    ['core.splitindex', 'false'],
  ];
}

/** A relative path leads from the owner's folder. */
export function resolvedUrl(owner: Repository, url: string): string {
  return /^\.\.?(\/|$)/.test(url) ? path.resolve(owner.top, url) : url;
}

export const hideLogin = (url: string): string => url.replace(/^(https?:\/\/)[^/]*@/i, '$1');

const NOWHERE = '/dev/null/intray publishes your branch, so do not push/';

/** A command gets the owner's remotes and their way of logging in. An agent gets origin's address, to read from. */
export function remoteSettings(owner: Repository, mayPush: boolean): Setting[] {
  if (mayPush) {
    const own = owner.settings.filter(([key]) => FOR_PUSHING.test(key));
    return own.map(([key, value]) => [key, /^remote\..*url$/.test(key) ? resolvedUrl(owner, value) : value]);
  }
  const url = settingOf(owner, 'remote.origin.url');
  const origin: Setting[] = [
    ['remote.origin.url', hideLogin(resolvedUrl(owner, url ?? ''))],
    ['remote.origin.fetch', '+refs/heads/*:refs/remotes/origin/*'],
    ['remote.origin.pushurl', NOWHERE],
  ];
  // Every address begins with the empty text.
  return [...(url ? origin : []), [`url.${NOWHERE}.pushinsteadof`, '']];
}

/** As the text of a configuration file. */
export function formatSettings(settings: Setting[]): string {
  const quoted = (text: string): string => `"${text.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  return settings
    .map(([key, value]) => {
      const [, section, subsection, name] = /^([^.]*)\.(?:(.*)\.)?([^.]*)$/s.exec(key) ?? [];
      return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
    })
    .join('');
}

const HUSKY = '.husky/_';

/** A link to a file in the working tree leads to the checkout's own copy of it, and any other to the real file. */
export function copyHooks(owner: Repository, gitDirectory: string): void {
  const hooks = path.join(owner.gitDirectory, 'hooks');
  for (const name of list(hooks).filter((file) => !file.endsWith('.sample') && stat(path.join(hooks, file)))) {
    const [real, target] = [fs.realpathSync(path.join(hooks, name)), path.join(gitDirectory, 'hooks', name)];
    const inTree = path.join(gitDirectory, '..', path.relative(owner.top, real));
    makeDirectory(path.dirname(target));
    const isTracked = real.startsWith(`${owner.top}/`) && !real.startsWith(`${owner.gitDirectory}/`) && exists(inTree);
    if (isTracked) link(path.relative(path.dirname(target), inTree), target);
    else copyTree(real, target);
  }
  // Husky's own part is in no commit, and only some installs make it.
  const [theirs, ours] = [path.join(owner.top, HUSKY), path.join(gitDirectory, '..', HUSKY)];
  // A commit may have made it a link, to anywhere.
  const isFolder = fs.lstatSync(path.dirname(ours), { throwIfNoEntry: false })?.isDirectory();
  if (exists(path.join(theirs, '.gitignore')) && isFolder && !exists(ours)) copyTree(theirs, ours);
}

/** The files outside the repository that those settings name, or that git reads unasked. */
export function ownersFilesIn(owner: Repository, home: string): Mount[] {
  const named = ['excludesfile', 'attributesfile', 'hookspath'].flatMap(
    (key) => settingOf(owner, `core.${key}`)?.replace(/^~(?=\/)/, home) ?? [],
  );
  const usual = ['ignore', 'attributes'].map(
    (name): Mount => ({
      path: path.join(home, '.config/git', name),
      access: 'read',
      source: path.join(process.env.XDG_CONFIG_HOME || path.join(home, '.config'), 'git', name),
    }),
  );
  return [...usual, ...readable(...named.filter((file) => path.isAbsolute(file) && file !== '/dev/null'))];
}
