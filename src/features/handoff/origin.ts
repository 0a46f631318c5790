// Which repository and commit a caller means.
import path from 'node:path';
import { commitOf, tryGit } from '../../git/git.js';
import { Refusal, UsageError } from '../../sys/errors.js';
import { exists } from '../../sys/read.js';
import type { Parties, Party } from './repos.js';

type Place = { repository: string; top: string; prefix: string };

/** The listed repository that `directory` is in, or is a worktree of. */
export async function partyAt(parties: Parties, directory: string): Promise<Party | undefined> {
  const all = [...parties.values()];
  const [here, ...places] = await Promise.all([directory, ...all.map((party) => party.path)].map(placeOf));
  const holding = all.flatMap((party, index) => {
    const place = places[index];
    return here && place && holds(place, here) ? [{ party, depth: place.prefix.length }] : [];
  });
  return holding.sort((a, b) => b.depth - a.depth)[0]?.party;
}

async function placeOf(directory: string): Promise<Place | undefined> {
  const found = await tryGit(directory, [
    'rev-parse',
    '--path-format=absolute',
    '--git-common-dir',
    '--show-toplevel',
    '--show-prefix',
  ]);
  const [repository, top = '', prefix = ''] = found?.split('\n') ?? [];
  return repository ? { repository, top, prefix } : undefined;
}

/** Where the caller sees the repository: in a worktree of it, HEAD is that worktree's. */
export async function checkoutOf(party: Party, directory: string): Promise<string> {
  const [here, own] = await Promise.all([directory, party.path].map(placeOf));
  if (!here || !own || !holds(own, here) || here.top === own.top) return party.path;
  return path.resolve(here.top, own.prefix);
}

function holds(outer: Place, inner: Place): boolean {
  return outer.repository === inner.repository && inner.prefix.startsWith(outer.prefix);
}

export async function commitOfRelease(checkout: string, version: string): Promise<string | undefined> {
  return (await commitOf(checkout, `refs/tags/${version}`)) ?? commitOf(checkout, `refs/tags/v${version}`);
}

export type Origin = { trigger: { kind: 'commit' | 'release'; ref: string }; commit?: string; created: string };

/** `created` is the commit's time, so that two clones which send the same request write the same bytes. */
export async function originOf(checkout: string, given: { commit?: string; release?: string }): Promise<Origin> {
  const { release } = given;
  const tagged = release && !given.commit ? await commitOfRelease(checkout, release) : undefined;
  const commit = tagged ?? (await commitOf(checkout, given.commit ?? 'HEAD'));
  if (!commit && given.commit && exists(checkout)) throw new UsageError(`${checkout} has no commit "${given.commit}".`);
  const ref = release ?? commit ?? given.commit;
  if (!ref) throw new Refusal(`${checkout} has no commit to speak of. Give a commit or a release.`);
  const seconds = commit && (await tryGit(checkout, ['log', '-1', '--no-show-signature', '--format=%ct', commit]));
  const created = new Date(seconds ? Number(seconds) * 1000 : Date.now()).toISOString().replace(/\.\d+/, '');
  return { trigger: { kind: release ? 'release' : 'commit', ref }, commit: release && commit, created };
}
