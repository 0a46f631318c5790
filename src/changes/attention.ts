// What `status`, `report` and the board show of changes.

import type { Workplace } from '../engine/workplace.js';
import { SECOND } from '../sys/clock.js';
import type { Problem } from '../task/problem.js';
import { problemsOfChanges } from './problems.js';
import { refreshChanges } from './refresh.js';
import { standingsOf } from './standing.js';

/** The board asks many times a second, and git need not be asked so often. */
const REFRESH_EVERY_MS = 2 * SECOND;
const refreshedAt = new WeakMap<Workplace, number>();

/** It asks the owner's repositories, so that what they have just merged is not shown, but never origin. */
export async function changesNeedingPerson(workplace: Workplace): Promise<Problem[]> {
  const isDue = performance.now() - (refreshedAt.get(workplace) ?? -Infinity) > REFRESH_EVERY_MS;
  if (isDue) refreshedAt.set(workplace, performance.now());
  // Someone who may only read the office still sees what was last recorded.
  const refreshed = isDue ? await refreshChanges(workplace).catch(() => undefined) : undefined;
  return problemsOfChanges(workplace, refreshed ?? (await standingsOf(workplace)));
}
