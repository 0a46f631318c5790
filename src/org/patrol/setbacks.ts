import type { AttentionSource } from '../../engine/attention.js';
import { formatDay } from '../../sys/zone.js';
import { refOf } from '../../task/ref.js';

/** One setback may be a moment's trouble. */
const WORTH_TELLING = 2;

/** Runs that the machine keeps cutting short. One cause may hit every task of a role, so it is told once a day for all. */
export const setbacks: AttentionSource = ({ waiting, doing, now }) =>
  [...waiting, ...doing.filter(({ task }) => task.header.status === 'inbox')]
    .filter(({ task }) => (task.header.setbacks ?? 0) >= WORTH_TELLING)
    .map(({ task }) => ({
      kind: 'setback',
      key: `setback.${task.assignee}.${formatDay(now, task.zone)}`,
      task: refOf(task),
      text: `Runs of ${task.assignee} keep being cut short, such as "${task.title}": ${task.header.last_error}`,
      remedy: 'put that right. The tasks are tried again by themselves, at most five minutes apart',
    }));
