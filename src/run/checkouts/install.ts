// Runs `install` once for a checkout, and again only when it would give something else.

import path from 'node:path';
import { namesIn } from '../../git/git.js';
import { findProgram } from '../../sys/processes/find-program.js';
import { stat } from '../../sys/read.js';
import { fingerprintOf } from './fingerprint.js';
import type { TakenCheckout } from './taken.js';

/** Manifests, lockfiles and their settings, in any folder. */
const INPUTS = [
  ...[
    'package.json',
    '*.lock',
    '*.lockb',
    '*.lockfile',
    '*-lock.*',
    '*.lock.*',
    'npm-shrinkwrap.json',
    'pnpm-workspace.yaml',
    '.npmrc',
    '.yarnrc*',
    'patches/*',
  ],
  ...[
    'pyproject.toml',
    'setup.py',
    'setup.cfg',
    '*requirements*.txt',
    'requirements/*',
    'constraints*.txt',
    'Pipfile',
    'environment.y*ml',
  ],
  ...[
    'Cargo.toml',
    'go.mod',
    'go.sum',
    'go.work',
    'Gemfile',
    '*.gemspec',
    'composer.json',
    'mix.exs',
    'pubspec.yaml',
    'Podfile',
    'DESCRIPTION',
  ],
  ...[
    'pom.xml',
    '*.gradle',
    '*.gradle.kts',
    '*.csproj',
    'deno.json*',
    '.nvmrc',
    '.*-version',
    '.tool-versions',
    '*mise.toml',
    'rust-toolchain*',
  ],
].map((name) => `:(top,glob)**/${name}`);

/** Compiled dependencies fit one version of these. */
const TOOLCHAINS = ['node', 'python3', 'ruby', 'php'];

/** Tools write these inside dependency folders as they work. */
const SCRATCH = /^(\.vite.*|\.cache|\.tmp|__pycache__)$/;

export function fingerprintOfDependencies({ checkout }: TakenCheckout, folders: string[]): Promise<string> {
  return fingerprintOf(
    folders.map((folder) => path.join(checkout.top, folder)),
    SCRATCH,
  );
}

/** What `install` goes by, each with something that changes when it does. */
export async function installInputs({ repo, checkout, commands }: TakenCheckout): Promise<Record<string, string>> {
  const words = repo.install.flatMap((command) => command.match(/[\w@./+-]+/g) ?? []);
  // A script or a list that the command names is an input too, and so is the Makefile of `make deps`.
  const named = [...words, ...(words.includes('make') ? ['Makefile'] : [])]
    .map((word) => path.join(checkout.mirror.owner.prefix, word))
    .filter((file) => !file.startsWith('..') && stat(path.join(checkout.top, file))?.isFile());
  const listed = await checkout.git([
    'ls-files',
    '--stage',
    '-z',
    '--',
    ...INPUTS,
    ...[...named, ...checkout.submodules.paths].map((file) => `:(top,literal)${file}`),
  ]);
  const files = namesIn(listed).map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry.split(' ')[1]]);
  const programs = TOOLCHAINS.flatMap((name) => {
    const program = findProgram(name, commands.env.PATH);
    const stats = program && stat(program);
    return stats ? [[`the program ${name}`, `${stats.size}.${stats.mtimeMs}`]] : [];
  });
  // A virtual environment holds its own path.
  const own = { 'its command': repo.install.join('\n'), "the checkout's path": checkout.top };
  return { ...own, ...Object.fromEntries([...programs, ...files]) };
}

/** Undefined if what is installed will do. */
export function whyInstall(
  taken: TakenCheckout,
  inputs: Record<string, string>,
  fingerprint: string,
): string | undefined {
  const { installed } = taken.slot.state;
  if (!installed) return 'this checkout has no install yet';
  const changed = Object.keys({ ...installed.inputs, ...inputs }).find(
    (name) => installed.inputs[name] !== inputs[name],
  );
  if (changed) return `${changed} has changed`;
  return installed.fingerprint === fingerprint ? undefined : 'the installed files were altered';
}
