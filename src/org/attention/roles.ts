import { activePauses, type Pause } from '../../queue/pauses.js';
import { plural } from '../../sys/text.js';
import { OFFICE_SCOPE, pauseOf } from '../pauses.js';
import type { Attention, AttentionSource } from './attention.js';

export const deadRoles: AttentionSource = ({ workplace, ready, daemons, awakeSince }) =>
  [...ready].flatMap(([name, { count, first }]) => {
    const role = workplace.office.findRole(name);
    const isServed = daemons.some(({ roles }) => roles.includes(name));
    if (!role || role.runner === 'none' || isServed || pauseOf(workplace, name)) return [];
    return {
      kind: 'no-daemon',
      key: `no-daemon.${name}.${first.id}`,
      text: `${name} has ${plural(count, 'task')} ready, and no daemon is running for it`,
      remedy: `intray up, or intray kick ${name}`,
      tellAt: Math.max(first.stats.ctimeMs, awakeSince) + Math.min(role.tick, role.stall_after),
    };
  });

export const pauses: AttentionSource = ({ workplace, now }) => activePauses(workplace.layout, now).map(aboutPause);

export function aboutPause({ scope, cause, reason, since, remedy, isQuiet }: Pause): Attention {
  return {
    kind: 'pause',
    key: `pause.${scope}.${cause}.${since}`,
    text: `${scope === OFFICE_SCOPE ? 'The office' : `The ${scope.replace(':', ' ')}`} is paused: ${reason}`,
    remedy: remedy ?? 'it goes on by itself; to try sooner: intray resume',
    // Whoever paused it by hand needs no telling.
    tellAt: cause === 'person' || isQuiet ? Infinity : 0,
  };
}
