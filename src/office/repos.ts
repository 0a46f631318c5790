import * as v from 'valibot';
import { BadFile } from '../sys/errors.js';
import { decodeText } from '../task/format/document.js';
import { text, texts, validate } from '../task/format/values.js';
import { type Data, readYaml } from '../task/format/yaml-read.js';
import { resolveFrom } from './paths.js';
import { refuseMisspeltKeys } from './settings-file.js';

const repoSettings = v.looseObject(
  { path: text, verify: v.nullish(texts, []), setup: v.nullish(texts, []), base: v.nullish(text) },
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
  /** Commands that make a fresh worktree usable. */
  setup: string[];
  /** The branch that new work starts from. */
  base?: string;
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
      const { verify, setup, base } = data;
      return [name, { name, path: resolveFrom(root, data.path), verify, setup, base: base ?? undefined, data }];
    }),
  );
}
