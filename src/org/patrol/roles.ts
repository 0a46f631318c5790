// Roles that take no work: they have no daemon, are paused, or have their runs cut short.
import { pauseOf, SANDBOX_SCOPE } from '../../engine/pauses.js';
import { restartingSince } from '../../queue/desks.js';
import { activePauses, type Pause } from '../../queue/pauses.js';
import { plural } from '../../sys/text.js';
import { formatDay } from '../../sys/zone.js';
import { defineProblem, type Problem, type Words } from '../../task/problem.js';
import type { Survey } from './survey.js';

const noDaemon = defineProblem<{ count: number }>('no-daemon', {
  en: ({ count }, { role }) => ({
    text: `${role} has ${plural(count, 'task')} ready, and no daemon is running for it`,
    remedy: `intray up, or intray kick ${role}`,
  }),
  ja: 'タスクがありますが、担当のデーモンが動いていません。',
});

const awaitingRestart = defineProblem<{ count: number }>('no-daemon.restarting', {
  en: ({ count }, { role }) => ({
    text: `${role} has ${plural(count, 'task')} ready, and its daemon waits to restart after an upgrade`,
    remedy: 'it restarts once its runs have ended and the new intray can start; to go on now, stop it and: intray up',
  }),
});

export function rolesWithoutDaemon({ workplace, ready, daemons, awakeSince }: Survey): Problem[] {
  return [...ready].flatMap(([name, { count, first }]) => {
    const role = workplace.office.findRole(name);
    const restarts = daemons
      .filter(({ roles }) => roles.includes(name))
      .map(({ desk }) => restartingSince(workplace.layout, desk));
    if (!role || role.runner === 'none' || restarts.includes(undefined) || pauseOf(workplace, name)) return [];
    const [restart] = restarts;
    const key = `no-daemon.${name}.${restart ?? first.id}`;
    if (restart !== undefined)
      return awaitingRestart({ role: name }, { count }, { key, tellAt: restart + role.stall_after });
    const tellAt = Math.max(first.stats.ctimeMs, awakeSince) + Math.min(role.tick, role.stall_after);
    return noDaemon({ role: name }, { count }, { key, tellAt });
  });
}

const pauseInEnglish = ({ scope, reason, remedy }: Pause): Words => ({
  text: `${scope === SANDBOX_SCOPE ? 'The work of agents' : `The ${scope.replace(':', ' ')}`} is paused: ${reason}`,
  remedy: remedy ?? 'it goes on by itself; to try sooner: intray resume',
});

const paused = defineProblem<Pause>('pause', { en: pauseInEnglish, ja: '一時停止しています。' });

const pausedByCause = new Map(
  Object.entries({
    usage: '利用上限に達したため、一時停止しています。下記の時刻に自動で再開を試みます。',
    login: 'エージェントを起動できないか、ログインできないため、一時停止しています。直したら `再開` と送ってください。',
    outage: 'モデルの障害が続いているため、一時停止しています。復旧すると自動で再開します。',
    sandbox: 'サンドボックスを作れないため、エージェントの作業を止めています。直すと自動で再開します。',
    disk: 'ディスクの空きが足りないため、一時停止しています。空きができると自動で再開します。',
  }).map(([cause, ja]) => [cause, defineProblem<Pause>(`pause.${cause}`, { en: pauseInEnglish, ja })]),
);

export function aboutPause(pause: Pause): Problem {
  const { scope, cause, since, isQuiet } = pause;
  // Whoever paused it by hand needs no telling.
  const tellAt = cause === 'person' || isQuiet ? Infinity : 0;
  const role = /^role:(.*)/.exec(scope)?.[1];
  return (pausedByCause.get(cause) ?? paused)({ role }, pause, { key: `pause.${scope}.${cause}.${since}`, tellAt });
}

export function pauses({ workplace, now }: Survey): Problem[] {
  return activePauses(workplace.layout, now).map(aboutPause);
}

/** One setback may be a moment's trouble. */
const SETBACKS_WORTH_TELLING = 2;

const cutShort = defineProblem<{ title: string; cause?: string }>('setback', {
  en: ({ title, cause }, { role }) => ({
    text: `Runs of ${role} keep being cut short, such as "${title}": ${cause}`,
    remedy: 'put that right. The tasks are tried again by themselves, at most five minutes apart',
  }),
  ja: 'マシン側の問題で、実行が繰り返し中断されています。直すと自動で再開します。',
});

/** Runs that the machine keeps cutting short. One cause may hit every task of a role, so it is told once a day for all. */
export function setbacks({ waiting, doing, now }: Survey): Problem[] {
  return [...waiting, ...doing.filter(({ task }) => task.header.status === 'inbox')]
    .filter(({ task }) => (task.header.setbacks ?? 0) >= SETBACKS_WORTH_TELLING)
    .map(({ task }) => {
      const key = `setback.${task.assignee}.${formatDay(now, task.zone)}`;
      return cutShort({ task, role: task.assignee }, { title: task.title, cause: task.header.last_error }, { key });
    });
}
