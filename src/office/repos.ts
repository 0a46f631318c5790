import path from 'node:path';
import * as v from 'valibot';
import { BadFile } from '../sys/errors.js';
import { decodeText } from '../task/format/document.js';
import type { Schema } from '../task/format/values.js';
import { choice, text, texts, typed, validate } from '../task/format/values.js';
import { type Data, readYaml } from '../task/format/yaml-read.js';
import { resolveFrom } from './paths.js';
import { refuseMisspeltKeys } from './settings-file.js';

const innerPath = typed('a path inside the repository, such as .env or target', (typed) => {
  const inner = path.normalize(typed.trim()).replace(/\/$/, '');
  return /^(\/|~\/|\.?$|(\.\.|\.git)(\/|$))/.test(inner) ? undefined : inner;
});
/** `copy: .env, .npmrc` is a list too. */
const innerPaths: Schema<string[]> = v.pipe(
  texts,
  v.transform((items) => items.flatMap((item) => item.split(/[,、]/)) as unknown[]),
  v.array(innerPath),
);

const repoSettings = v.looseObject(
  {
    path: text,
    install: v.nullish(texts, []),
    setup: v.nullish(texts, []),
    verify: v.nullish(texts, []),
    copy: v.nullish(innerPaths, []),
    keep: v.nullish(innerPaths, []),
    base: v.nullish(text),
    land: v.nullish(choice(['ask', 'auto', 'never']), 'ask'),
    merge: v.nullish(choice(['commit', 'squash']), 'commit'),
  },
  'A repository needs a path, such as "path: ../app".',
);

const reposFile = v.object({
  repos: v.optional(v.record(v.string(), repoSettings, 'It must give each repository a name and a path.'), {}),
});

export const REPO_KEYS: string[] = Object.keys(repoSettings.entries);

export type Repo = {
  name: string;
  /** Absolute. */
  path: string;
  verify: string[];
  /** Run once for each checkout, and again when their inputs change. */
  install: string[];
  /** Run before each run, and before each check. */
  setup: string[];
  /** Ignored files brought from the owner's checkout, and ignored folders that outlast a task. Both are under `path`. */
  copy: string[];
  keep: string[];
  /** The branch that new work starts from, and lands on. */
  base?: string;
  land: 'ask' | 'auto' | 'never';
  merge: 'commit' | 'squash';
  /** Every key as typed, for the features that have settings of their own. */
  data: Data;
};

/** Reads repos.yaml. */
export function parseRepos(root: string, bytes: Uint8Array): Map<string, Repo> {
  const file = readYaml(decodeText(bytes));
  const { repos } = validate(reposFile, file);
  const stray = REPO_KEYS.find((key) => key in file);
  if (stray) throw new BadFile(`"${stray}" belongs to one repository. Indent it under that one's name, in "repos:".`);
  const [other] = Object.keys(file);
  if (other && !('repos' in file))
    throw new BadFile(`There is no setting "${other}". The repositories go under a line "repos:", indented.`);
  return new Map(
    Object.entries(repos).map(([name, data]) => {
      // A misspelt `verify` would let unchecked work succeed.
      refuseMisspeltKeys(data, REPO_KEYS);
      const { install, setup, verify, copy, keep, base, land, merge } = data;
      if (land === 'auto' && verify.every((command) => !command.trim()))
        throw new BadFile(
          `${name} has "land: auto" but no "verify", so unchecked work would land. Add one, or use "land: ask".`,
        );
      const settings = { install, setup, verify, copy, keep, base: base ?? undefined, land, merge };
      return [name, { ...settings, name, path: resolveFrom(root, data.path), data }];
    }),
  );
}
