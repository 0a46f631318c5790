// A relative path leads out of the copy to the real siblings, and an absolute one even to the real checkout.
// What the commands write there is in no diff, so it is looked for separately.
import path from 'node:path';
import { commitOf } from '../../../git/git.js';
import { stat, versionOf } from '../../../sys/read.js';
import type { Parties, Party } from '../repos.js';
import { differingFiles, looseResults } from '../results.js';

/** Gives a function that names the listed repositories whose files have changed since. */
export async function watchNeighbours(office: string, parties: Parties): Promise<() => Promise<string[]>> {
  const watched = [...parties.values()];
  const heads = await Promise.all(watched.map((party) => commitOf(party.path, 'HEAD')));
  const look = (): Promise<string[]> =>
    Promise.all(watched.map((party, index) => fingerprintOf(party, heads[index] ?? 'HEAD', office)));
  const before = await look();
  return async () => {
    const after = await look();
    return watched.filter((_, index) => before[index] !== after[index]).map(({ name }) => name);
  };
}

async function fingerprintOf(
  { path: checkout, results, plan_dir }: Party,
  head: string,
  office: string,
): Promise<string> {
  const files = [
    ...(await differingFiles(checkout, head)).map((file) => path.join(checkout, file)),
    ...(await looseResults(checkout, results)),
  ];
  // intray itself writes here all the while.
  const own = [
    path.join(office, 'state'),
    path.join(office, '_shared'),
    ...(plan_dir ? [path.resolve(checkout, plan_dir)] : []),
  ];
  return files
    .filter((file) => !file.endsWith('/') && !own.some((directory) => file.startsWith(`${directory}/`)))
    .map((file) => {
      const stats = stat(file);
      return `${file} ${stats && versionOf(stats)}`;
    })
    .join('\n');
}
