// How long an account is paused, and when the owner hears of it. When a pause ends, the next run is the probe.

import { record } from '../../engine/events.js';
import { notify } from '../../engine/notices.js';
import { accountScope } from '../../engine/pauses.js';
import type { Workplace } from '../../engine/workplace.js';
import type { Role } from '../../office/role.js';
import { withLease } from '../../queue/lease.js';
import { allPauses, liftPause, type Pause, setPause } from '../../queue/pauses.js';
import { HOUR, MINUTE, SECOND } from '../../sys/clock.js';
import { formatTime } from '../../sys/zone.js';
import { aboutPause } from '../patrol/roles.js';

export type Trouble = {
  kind: 'usage' | 'login' | 'outage' | 'false-starts';
  cause: string;
  /** When this run began to meet it. */
  since: number;
  /** When the provider says that it ends. */
  reset?: number;
};

type AccountPause = Pause & {
  endsInProbe?: boolean;
  /** Time since `since` in which the account was free and nothing tried it. */
  untriedMs?: number;
};

/** The gap before a probe is as long as the trouble has lasted, within `first` and `longest`. */
const RULES: Record<Trouble['kind'], { first: number; longest: number; tellAfter?: number; needsPerson?: true }> = {
  usage: { first: 15 * MINUTE, longest: 2 * HOUR },
  login: { first: 15 * MINUTE, longest: 2 * HOUR, needsPerson: true },
  outage: { first: 15 * SECOND, longest: 5 * MINUTE, tellAfter: 10 * MINUTE },
  'false-starts': { first: MINUTE, longest: HOUR, needsPerson: true },
};
/** The provider's clock is not ours. */
const AFTER_RESET_MS = 2 * SECOND;

/** Runs that met the trouble together make one pause, and one notice. */
export async function pauseAccount(workplace: Workplace, role: Role, trouble: Trouble): Promise<void> {
  const scope = accountScope(role) ?? '';
  await withLease(workplace.queue, `pause.${scope}`, async () => {
    const now = Date.now();
    const last = allPauses(workplace.layout).find((pause) => pause.scope === scope && pause.cause === trouble.kind);
    if (last?.until !== undefined && last.until > now) return;
    const pause = { scope, ...pauseFor(trouble, last, now, workplace.office.company.timezone) };
    await setPause(workplace.queue, pause);
    record(workplace, { type: 'paused', by: 'intray', role: role.name, detail: pause.reason });
    if (!pause.isQuiet) await notify(workplace, aboutPause(pause));
  });
}

function pauseFor(
  { kind, cause, reset, since: metAt }: Trouble,
  last: AccountPause | undefined,
  now: number,
  zone: string | undefined,
): Omit<AccountPause, 'scope'> {
  const { first, longest, tellAfter = 0, needsPerson } = RULES[kind];
  const known = reset !== undefined && reset > now ? reset + AFTER_RESET_MS : undefined;
  // A probe that is refused again is the same trouble, and no news. A reset that was promised and did not come is.
  const same = known === undefined && last?.endsInProbe ? last : undefined;
  const since = same?.since ?? now;
  const untriedMs = same ? (same.untriedMs ?? 0) + Math.max(0, metAt - (same.until ?? metAt)) : 0;
  const lasted = Math.max(0, now - since - untriedMs);
  const until = known ?? now + Math.min(longest, Math.max(first, lasted));
  const when = formatTime(until, zone);
  return {
    cause: kind,
    reason: `${cause} ${known ? `Work resumes at ${when}.` : `The next try is at ${when}.`}`,
    since,
    until,
    endsInProbe: known === undefined,
    untriedMs,
    isQuiet: lasted < tellAfter,
    remedy: needsPerson && 'put that right, then: intray resume',
  };
}

/** The account works again, so the next trouble is news. If that `isProven` just now, an outage is over too. */
export async function forgetPauses({ layout }: Workplace, role: Role, isProven: boolean): Promise<void> {
  const isOver = ({ cause, until = Infinity }: Pause): boolean =>
    until <= Date.now() || (isProven && (cause === 'outage' || cause === 'false-starts'));
  for (const pause of allPauses(layout)) {
    if (pause.scope === accountScope(role) && isOver(pause)) await liftPause(layout, pause);
  }
}
