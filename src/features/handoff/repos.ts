// What repos.yaml says about handoffs.
import * as v from 'valibot';
import type { Office } from '../../office/office.js';
import type { Repo } from '../../office/repos.js';
import { refuseMisspeltKeys } from '../../office/settings-file.js';
import type { PromptNotes } from '../../run/job.js';
import { HOUR, MINUTE } from '../../sys/clock.js';
import { BadFile, messageOf, UsageError } from '../../sys/errors.js';
import { stat } from '../../sys/read.js';
import { didYouMean } from '../../sys/text.js';
import { flag, names, plain, roleName, texts, typed, validate, word } from '../../task/format/values.js';

const inside = (text: string): string | undefined => (/^[/~]|(^|\/)\.\.(\/|$)|^$/.test(text) ? undefined : text);
const innerPath = typed('a path inside the repository', inside);

const settings = v.object({
  depends_on: v.optional(names, []),
  role: v.optional(typed('the name of a role', roleName)),
  plan_dir: v.optional(innerPath),
  apply: v.optional(texts, []),
  results: v.optional(
    v.pipe(
      texts,
      v.check((paths) => paths.every(inside), 'Each must be a path inside the repository.'),
    ),
    [],
  ),
  tracks_upstream: v.optional(flag, 'false'),
  drained_by: v.optional(word),
});

export const REPO_KEYS: string[] = Object.keys(settings.entries);

/** A repository with its handoff settings. With a `problem`, they are the defaults and nothing is done for it. */
export type HandoffRepo = Pick<Repo, 'name' | 'path' | 'verify' | 'setup'> &
  v.InferOutput<typeof settings> & { problem?: string };
export type HandoffRepos = Map<string, HandoffRepo>;

/** Empty while repos.yaml cannot be read. */
export function handoffReposOf(office: Office): HandoffRepos {
  const repos = office.reposFile.read().value ?? new Map<string, Repo>();
  return new Map([...repos].map(([name, repo]) => [name, readRepo(office, repo, [...repos.keys()])]));
}

function readRepo(office: Office, { name, path, verify, setup, data }: Repo, all: string[]): HandoffRepo {
  try {
    refuseMisspeltKeys(data, REPO_KEYS);
    const read = validate(settings, Object.fromEntries(Object.entries(data).filter(([, value]) => value !== null)));
    const unknown = read.depends_on.find((other) => !all.includes(other));
    if (unknown) throw new BadFile(`depends_on names "${unknown}", which is not listed. ${didYouMean(unknown, all)}`);
    if (read.role && !office.hasRole(read.role)) throw new BadFile(office.noSuchRole(read.role));
    if (read.depends_on.length > 0 && /^\.|[/\s]/.test(name)) {
      throw new BadFile('To receive handoffs, its name must have no slash, space or leading dot.');
    }
    return { name, path, verify, setup, ...read };
  } catch (error) {
    if (!(error instanceof BadFile)) throw error;
    return { name, path, verify, setup, ...validate(settings, {}), problem: `${name}: ${messageOf(error)}` };
  }
}

/** Refuses a repository that is unknown or badly set up. */
export function repoNamed(office: Office, name: string): HandoffRepo {
  const repo = handoffReposOf(office).get(name);
  const problem = office.repoProblem(name) ?? (repo?.problem && `repos.yaml: ${repo.problem}`);
  if (problem || !repo) throw new UsageError(problem);
  return repo;
}

export function applyFor(repo: HandoffRepo, request: { apply: string[] }): string[] {
  return request.apply.length > 0 ? request.apply : repo.apply;
}

export function dependantsOf(repos: HandoffRepos, sender: string): string[] {
  return [...repos.values()].filter(({ depends_on }) => depends_on.includes(sender)).map(({ name }) => name);
}

/** Receipts have one writer, so that clones merge. Gives the reason when this clone is not it. */
export function whyNotDrainedHere({ name, path, drained_by }: HandoffRepo): string | undefined {
  const here = plain(process.env.INTRAY_CLONE || process.getBuiltinModule('node:os').hostname());
  if (drained_by && drained_by !== here && drained_by !== here.split('.')[0]) {
    return `${name} is drained by the clone "${drained_by}", and this one is "${here}"`;
  }
  return stat(path)?.isDirectory() ? undefined : `${name} has no checkout here, at ${path}`;
}

/** The limits of the repository's role, or a role's defaults. */
export function limitsOf(office: Office, repo: HandoffRepo | undefined): { timeout: number; stall_after: number } {
  return (repo?.role && office.findRole(repo.role)) || { timeout: HOUR, stall_after: 30 * MINUTE };
}

/** Tells a run which repositories it may have to hand off to. */
export const dependantsNote: PromptNotes = (office, { header: { repo } }) => {
  if (repo === undefined) return [];
  const dependants = [...office.repos.values()]
    .filter(({ data }) => v.parse(v.fallback(names, []), data.depends_on).includes(repo))
    .map(({ name }) => name);
  const advice = 'If you change its behaviour, or are in doubt, call `handoff_send` once you have committed.';
  return dependants.length > 0 ? [`These repositories depend on it: ${dependants.join(', ')}. ${advice}`] : [];
};
