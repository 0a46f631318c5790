import { markDelivered, notify, pendingNotices } from '../../engine/notices.js';
import type { Workplace } from '../../engine/workplace.js';
import type { Problem } from '../../task/problem.js';

const NOTICES_AT_ONCE = 32;

/** Tells a person of what is due, once. Notices that no longer hold, about handoffs to `to`, are withdrawn. */
export async function tell(workplace: Workplace, items: Problem[], to?: string): Promise<void> {
  const due = items.filter(({ tellAt = 0 }) => tellAt <= Date.now());
  for (let start = 0; start < due.length; start += NOTICES_AT_ONCE) {
    await Promise.all(due.slice(start, start + NOTICES_AT_ONCE).map((item) => notify(workplace, item)));
  }
  if (to === undefined) return;
  const standing = new Set(items.map(({ key }) => key));
  const stale = pendingNotices(workplace).filter(({ key }) => key.startsWith(`handoff.${to}/`) && !standing.has(key));
  await markDelivered(workplace, stale);
}
