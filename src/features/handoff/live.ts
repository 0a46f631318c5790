// Closed handoffs pile up for good, and a daemon watches them anyway. It leaves word of the others under .run/,
// so that `status` need not look at the history.
import type { Workplace } from '../../engine/workplace.js';
import { liveDaemons } from '../../queue/desks.js';
import { stat } from '../../sys/read.js';
import { laneOf } from './address.js';
import type { Handoff } from './assess.js';
import { Cache, CLOCK_STEP_MS, WORTH_CACHING } from './cache.js';
import { isOpen, type Lane, readLane } from './lane.js';
import { foldersOf } from './ledger.js';
import { partiesOf } from './repos.js';

type Live = { readAt: number; handoffs: Handoff[] };

const cacheOf = ({ layout }: Workplace): Cache<Live> => new Cache(layout, 'live-handoffs');

/** For a daemon, which reads again at every change and every tick. */
export function readLaneAndShare(workplace: Workplace): Lane {
  const readAt = Date.now();
  const lane = readLane(workplace);
  const handoffs = [...lane.handoffs.values()].filter((handoff) => isOpen(handoff) || handoff.remedy || handoff.bad);
  const closed = lane.handoffs.size - handoffs.length;
  if (closed >= Math.max(WORTH_CACHING, handoffs.length)) cacheOf(workplace).save({ readAt, handoffs });
  else cacheOf(workplace).drop();
  return lane;
}

/** It has every handoff that is open or needs a person, and may lack the rest. */
export function readLiveLane(workplace: Workplace): Lane {
  const { layout, office } = workplace;
  const live = liveDaemons(layout).length > 0 ? cacheOf(workplace).load() : undefined;
  if (!live) return readLane(workplace);
  const sources = [
    ...[office.reposFile.path, laneOf(layout.root), ...foldersOf(layout.root)],
    ...live.handoffs.flatMap(({ file, receiptFile }) => [file, receiptFile]),
  ];
  if (sources.some((file) => (stat(file)?.ctimeMs ?? 0) > live.readAt - CLOCK_STEP_MS)) return readLane(workplace);
  return { parties: partiesOf(office), handoffs: new Map(live.handoffs.map((handoff) => [handoff.address, handoff])) };
}
