import type { Attention, AttentionSource } from '../../engine/attention.js';
import { OFFICE_SCOPE, pauseOf } from '../../engine/pauses.js';
import { restartingSince } from '../../queue/desks.js';
import { activePauses, type Pause } from '../../queue/pauses.js';
import { plural } from '../../sys/text.js';

export const deadRoles: AttentionSource = ({ workplace, ready, daemons, awakeSince }) =>
  [...ready].flatMap(([name, { count, first }]) => {
    const role = workplace.office.findRole(name);
    const restarts = daemons
      .filter(({ roles }) => roles.includes(name))
      .map(({ desk }) => restartingSince(workplace.layout, desk));
    if (!role || role.runner === 'none' || restarts.includes(undefined) || pauseOf(workplace, name)) return [];
    const [restart] = restarts;
    if (restart !== undefined) {
      return {
        kind: 'no-daemon',
        key: `no-daemon.${name}.${restart}`,
        text: `${name} has ${plural(count, 'task')} ready, and its daemon waits to restart after an upgrade`,
        remedy:
          'it restarts once its runs have ended and the new intray can start; to go on now, stop it and: intray up',
        tellAt: restart + role.stall_after,
      };
    }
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
