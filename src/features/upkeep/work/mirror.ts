// Keeps a mirror small and quick. No object is ever deleted, since checkouts and set-aside folders borrow them.

import path from 'node:path';
import * as v from 'valibot';
import { openChanges } from '../../../changes/record.js';
import { diskPauseOf } from '../../../engine/pauses.js';
import type { Mirror } from '../../../git/mirror.js';
import { readRecord } from '../../../queue/records.js';
import { DAY } from '../../../sys/clock.js';
import { exists, list } from '../../../sys/read.js';
import { removeTree, replaceVolatile } from '../../../sys/write.js';
import type { Pruning } from './pruning.js';
import { foldersIn, isOlder, pathsIn } from './pruning.js';

export async function tidyMirror(pruning: Pruning, mirror: Mirror): Promise<void> {
  removeLitter(pruning, mirror);
  await pruneOldRefs(pruning, mirror);
  await packIfWorthIt(pruning, mirror);
}

/** What a git that was killed had half written, and the note by which a fetch keeps its pack from being packed. */
function removeLitter(pruning: Pruning, mirror: Mirror): void {
  const objects = path.join(mirror.directory, 'objects');
  for (const file of [objects, ...foldersIn(objects)].flatMap(pathsIn))
    if (/^(tmp_|\.tmp-)|\.keep$/.test(path.basename(file)) && isOlder(pruning, file, DAY)) removeTree(file);
}

/** A ref has no date, so its age counts from the pruning that first saw it. */
async function pruneOldRefs(pruning: Pruning, mirror: Mirror): Promise<void> {
  const { keep, now } = pruning;
  const file = path.join(mirror.directory, 'first-seen.json');
  const before = readRecord<Record<string, number>>(file, v.record(v.string(), v.number())) ?? {};
  const firstSeen: Record<string, number> = {};
  const expired: Record<string, undefined> = {};
  await mirror.refresh();
  for (const [name, commit] of [...mirror.refs].filter(([ref]) => /^refs\/(kept|former)\//.test(ref))) {
    const since = Math.min(before[name] ?? Infinity, Date.now());
    const isOver =
      now - since > keep.discarded &&
      !(name.startsWith('refs/former/') && (await mayBeBuiltOn(pruning, mirror, commit)));
    if (isOver) expired[name] = undefined;
    else firstSeen[name] = since;
  }
  await mirror.setRefs(expired);
  if (JSON.stringify(firstSeen) !== JSON.stringify(before)) replaceVolatile(file, JSON.stringify(firstSeen));
}

/** Without the former base, merging a branch that began on it would bring back what a force-push took out. */
async function mayBeBuiltOn({ workplace }: Pruning, mirror: Mirror, former: string): Promise<boolean> {
  // Work that has no commit yet may have begun anywhere.
  if (openChanges(workplace.layout).some((change) => change.mirror === mirror.name && !change.hasWork)) return true;
  const lost = await mirror.git([
    'rev-list',
    '--reverse',
    '--topo-order',
    '--parents',
    former,
    '--not',
    '--glob=refs/bases',
  ]);
  const lines = lost
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '));
  const commits = new Set(lines.map(([commit]) => commit));
  const oldest = lines.filter(([, ...parents]) => !parents.some((parent) => commits.has(parent)));
  const conditions = oldest.map(([commit]) => `--contains=${commit}`);
  return (
    conditions.length > 0 && (await mirror.git(['for-each-ref', '--count=1', ...conditions, 'refs/heads/'])) !== ''
  );
}

const MOST_LOOSE_OBJECTS = 1000;
const MOST_PACKS = 20;

async function packIfWorthIt({ workplace: { layout }, signal }: Pruning, mirror: Mirror): Promise<void> {
  // Packing takes room first. And on a network mount, a pack that is replaced fails another machine's git in mid-read.
  if (diskPauseOf(layout) || (exists(path.join(layout.run, 'shared')) && list(layout.doing).length > 0)) return;
  const counts = await mirror.git(['count-objects', '-v']);
  const countOf = (name: string): number => Number(new RegExp(`^${name}: (\\d+)`, 'm').exec(counts)?.[1]);
  if (countOf('count') <= MOST_LOOSE_OBJECTS && countOf('packs') <= MOST_PACKS) return;
  // This kind of packing joins the smaller packs and all loose objects, whether or not a ref leads to them.
  await mirror.git(['repack', '--quiet', '-d', '-n', '--geometric=2', '--no-write-bitmap-index', '--threads=1'], {
    signal,
  });
  await mirror.write(['pack-refs', '--all'], { signal });
}
