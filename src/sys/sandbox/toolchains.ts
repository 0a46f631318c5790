// What must be seen for the programs on the PATH to work, though the folders that they are installed in are hidden.

import fs from 'node:fs';
import path from 'node:path';
import { GONE, NOT_ALLOWED, tolerating } from '../errors.js';
import { FileCache } from '../file-cache.js';
import { exists, stat } from '../read.js';
import { follow } from './resolve.js';
import { isWithin } from './sandbox.js';

/** A folder with `bin` in it is a toolchain's if it also has one of these. Otherwise it may be a tool's settings and tokens. */
const SIGNS_OF_A_TOOLCHAIN = [
  'lib',
  'libexec',
  'versions',
  'installs',
  'pyvenv.cfg',
  'pkg/tool',
  'tools',
  'packages',
  'install/global',
];

/** Never shown whole, whatever is installed in them. */
const SHARED_IN_HOME = [
  '',
  '.local',
  '.local/share',
  '.config',
  '.cache',
  '.cargo',
  '.claude',
  '.codex',
  '.ssh',
  '.aws',
  '.azure',
  '.docker',
];

export type Surroundings = {
  home: string;
  /** Real paths of the folders that a run does not see. */
  hidden: string[];
};

/** Paths to mount read-only, for `programs` and for all that is on `searchPath`. */
export function toolchainsOf(searchPath: string | undefined, programs: string[], around: Surroundings): string[] {
  const folders = (searchPath ?? '').split(':').filter((folder) => path.isAbsolute(folder));
  const isHidden = (file: string): boolean => around.hidden.some((folder) => isWithin(folder, file));
  const isShared = (folder: string): boolean =>
    around.hidden.includes(folder) || SHARED_IN_HOME.some((name) => folder === path.join(around.home, name));

  const withSurroundings = (folder: string): string[] => {
    const modules = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
    if (modules) return [modules];
    const parent = path.dirname(folder);
    const isToolchain =
      /^(s?bin|shims)$/.test(path.basename(folder)) &&
      !isShared(parent) &&
      SIGNS_OF_A_TOOLCHAIN.some((sign) => exists(path.join(parent, sign)));
    if (isToolchain) return [parent];
    // rustup's programs only choose a toolchain, and `pip --user` keeps its libraries beside them.
    if (folder === path.join(around.home, '.cargo/bin')) return [folder, path.join(around.home, '.rustup')];
    if (folder === path.join(around.home, '.local/bin')) return [folder, path.join(around.home, '.local/lib')];
    return isShared(folder) ? [] : [folder];
  };

  const ofFolders = folders.flatMap((folder) => {
    const { real } = follow(folder);
    return isShared(real) ? [] : [folder, ...(isHidden(real) ? withSurroundings(real) : [])];
  });
  const files = [...programs, ...folders.flatMap(programsLeadingElsewhere)];
  const ofFiles = files.flatMap((file) => {
    const { real, links } = follow(file);
    const needed = [real, ...links.map((link) => link.path)].some(isHidden);
    const isProgram = needed && tolerating(NOT_ALLOWED, () => stat(real))?.isFile();
    return isProgram ? [file, ...(isHidden(real) ? withSurroundings(path.dirname(real)) : [])] : [];
  });
  return [...new Set([...ofFolders, ...ofFiles])];
}

const linksByFolder = new FileCache<string[]>();

/** The links in a folder that lead outside the system's own folders. */
function programsLeadingElsewhere(folder: string): string[] {
  const look = (): string[] =>
    (tolerating([...GONE, ...NOT_ALLOWED], () => fs.readdirSync(folder, { withFileTypes: true })) ?? [])
      .filter((entry) => entry.isSymbolicLink())
      .map((entry) => path.join(folder, entry.name))
      .filter(
        (file) =>
          !/^\/(usr|etc|bin|sbin|lib\w*)\//.test(
            tolerating([...GONE, ...NOT_ALLOWED], () => fs.realpathSync.native(file)) ?? '/usr/',
          ),
      );
  return tolerating(NOT_ALLOWED, () => linksByFolder.get(folder, look)) ?? [];
}
