// Which repository and commit a caller means.

import path from 'node:path';
import { commitOf, tryGit } from '../../git/git.js';
import type { RepositoryLocation } from '../../git/repository.js';
import { locateRepository } from '../../git/repository.js';
import type { CallersPlace, Context } from '../../ops/base/operation.js';
import { ownTask } from '../../run/actor.js';
import { sourceOf } from '../../run/checkouts/mirrors.js';
import { poolsOf } from '../../run/checkouts/pool.js';
import { listOfFiles } from '../../run/checkouts/set-aside.js';
import { outputOf } from '../../runners/agent/cli.js';
import { Refusal, UsageError } from '../../sys/errors.js';
import { randomToken } from '../../sys/random.js';
import { exists } from '../../sys/read.js';
import { follow } from '../../sys/sandbox/resolve.js';
import { isWithin } from '../../sys/sandbox/sandbox.js';
import { type HandoffRepo, type HandoffRepos, handoffReposOf, repoNamed } from './repos.js';
import { differingFiles } from './work.js';

/** The repository that was named; else the one that the caller is in, or that its task is about. */
export async function callersRepo(
  { workplace, actor, place }: Context,
  named: string | undefined,
  field: string,
): Promise<HandoffRepo> {
  const { office } = workplace;
  const name =
    named ??
    (await repoOfPlace(handoffReposOf(office), place))?.name ??
    (actor.kind === 'run' ? office.repoNameOf(ownTask(workplace, actor).entry.task) : undefined);
  if (name !== undefined) return repoNamed(office, name);
  const listed = [...office.repos.keys()].join(', ') || 'none yet';
  throw new UsageError(`${field} is needed: this folder is in none of the repositories in repos.yaml (${listed}).`);
}

/** git obeys what a run writes in its folder, so a confined run's is told by its path alone. */
async function repoOfPlace(repos: HandoffRepos, { cwd, sandbox }: CallersPlace): Promise<HandoffRepo | undefined> {
  if (!sandbox) return repoAt(repos, cwd);
  const holding = [...repos.values()].filter((repo) => isWithin(follow(repo.path).real, follow(cwd).real));
  return holding.sort((a, b) => b.path.length - a.path.length)[0];
}

/** The listed repository that `directory` is in: in its checkout, a worktree of it, or a run's checkout. */
async function repoAt(repos: HandoffRepos, directory: string): Promise<HandoffRepo | undefined> {
  const all = [...repos.values()];
  const [here, ...locations] = await Promise.all([directory, ...all.map((repo) => repo.path)].map(locationOf));
  const holding = all.flatMap((repo, index) => {
    const location = locations[index];
    return here && location && contains(location, here) ? [{ repo, depth: location.prefix.length }] : [];
  });
  return holding.sort((a, b) => b.depth - a.depth)[0]?.repo;
}

const locationOf = (directory: string): Promise<RepositoryLocation | undefined> =>
  locateRepository(directory).catch(() => undefined);

/** Where the caller sees the repository: in a worktree or a run's checkout, HEAD is that one's. */
export async function checkoutOf(repo: HandoffRepo, directory: string): Promise<string> {
  const [here, own] = await Promise.all([directory, repo.path].map(locationOf));
  if (!here || !own || !contains(own, here) || here.top === own.top) return repo.path;
  return path.resolve(here.top, own.prefix);
}

function contains(outer: RepositoryLocation, { gitDirectory, prefix }: RepositoryLocation): boolean {
  return [gitDirectory, sourceOf(gitDirectory)].includes(outer.gitDirectory) && prefix.startsWith(outer.prefix);
}

export async function commitOfRelease(checkout: string, version: string): Promise<string | undefined> {
  return (await commitOf(checkout, `refs/tags/${version}`)) ?? commitOf(checkout, `refs/tags/v${version}`);
}

const ONE_COMMIT = ['log', '-1', '--no-show-signature'];

/** `checkout` is safe to run git in. `own` is what `revision` means to a confined run that works in the repository. */
type CallersView = { checkout: string; own?: { commit: string; seconds: string } };

export async function callersView(context: Context, repo: HandoffRepo, revision: string): Promise<CallersView> {
  const { place } = context;
  if (!place.sandbox) return { checkout: await checkoutOf(repo, place.cwd) };
  const isItsOwn = (await callersRepo(context, undefined, 'from').catch(() => undefined))?.name === repo.name;
  const args = [...ONE_COMMIT, '--format=%H %ct', '--end-of-options', `${revision}^{commit}`, '--'];
  const answer = isItsOwn ? await gitInSandbox(context, args) : undefined;
  const [, commit, seconds] = /^([0-9a-f]{40,64}) (\d{1,11})\n$/.exec(answer ?? '') ?? [];
  return { checkout: repo.path, own: commit && seconds ? { commit, seconds } : undefined };
}

/** With a mark of its own, since whatever has its mark is killed when it ends. */
function gitInSandbox({ place, signal }: Context, args: string[]): Promise<string | undefined> {
  return outputOf({ ...place, mark: randomToken() }, ['git', ...args], signal);
}

export type RequestOrigin = { trigger: { kind: 'commit' | 'release'; ref: string }; commit?: string; created: string };

/** `created` is the commit's time, so that two clones which send the same request write the same bytes. */
export async function originOf(
  context: Context,
  repo: HandoffRepo,
  given: { commit?: string; release?: string },
): Promise<RequestOrigin> {
  const { release } = given;
  const { checkout, own } = await callersView(context, repo, given.commit ?? 'HEAD');
  const tagged = release && !given.commit ? await commitOfRelease(checkout, release) : undefined;
  const commit = tagged ?? own?.commit ?? (await commitOf(checkout, given.commit ?? 'HEAD'));
  if (!commit && given.commit && exists(checkout)) throw new UsageError(`${checkout} has no commit "${given.commit}".`);
  if (!tagged && !given.commit) refuseUncommitted(await leftByRun(context, { checkout, own }));
  const ref = release ?? commit ?? given.commit;
  if (!ref) throw new Refusal(`${checkout} has no commit to speak of. Give a commit or a release.`);
  const seconds =
    commit && (commit === own?.commit ? own.seconds : await tryGit(checkout, [...ONE_COMMIT, '--format=%ct', commit]));
  const created = new Date(seconds ? Number(seconds) * 1000 : Date.now()).toISOString().replace(/\.\d+/, '');
  return { trigger: { kind: release ? 'release' : 'commit', ref }, commit: release && commit, created };
}

/** The uncommitted files of a run's checkout. Anyone else's are their own business. */
async function leftByRun(context: Context, { checkout, own }: CallersView): Promise<string[]> {
  const { place, workplace } = context;
  if (own && isWithin(poolsOf(workplace.layout.root), place.cwd))
    return differingFiles(place.cwd, 'HEAD', (args) => gitInSandbox(context, args));
  const location = await locationOf(checkout);
  return location && sourceOf(location.gitDirectory) ? differingFiles(checkout, 'HEAD') : [];
}

/** What a run leaves is committed after it, so its HEAD would lack the change, and a preflight pass without having seen it. */
function refuseUncommitted(files: string[]): void {
  if (files.length > 0)
    throw new Refusal(
      `A request names a commit, and these are in none yet: ${listOfFiles(files)}. Commit first, or give the commit.`,
    );
}
