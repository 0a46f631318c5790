import { onTestFinished } from 'vitest';
import { Workplace } from '../../src/engine/workplace.js';
import { keepOf } from '../../src/features/upkeep/settings.js';
import { pruneWork } from '../../src/features/upkeep/work/prune-work.js';
import { DAY } from '../../src/sys/clock.js';

export function workplaceOf(office) {
  const workplace = new Workplace(office.root);
  onTestFinished(() => workplace.close());
  return workplace;
}

/** Prunes work/ as a daemon would in that many days. */
export function pruneAfter({ office }, days) {
  const workplace = workplaceOf(office);
  const { keep } = keepOf(workplace.office);
  const onError = (error) => {
    throw error;
  };
  return pruneWork({ workplace, keep, now: Date.now() + days * DAY, signal: new AbortController().signal, onError });
}
