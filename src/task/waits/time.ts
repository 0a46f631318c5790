// Waits that end by themselves.
import { HOUR, isFromWrongClock } from '../../sys/clock.js';
import { formatTime, parseTime } from '../../sys/zone.js';
import { defineProblem } from '../problem.js';
import type { WaitCheck } from './wait.js';

const beforeStart = defineProblem<{ time: string }>('time', {
  en: ({ time }) => ({ text: `its start time, ${time}` }),
});

export const startTime: WaitCheck = (task, { now }) => {
  const { notBefore: until, zone } = task;
  return until === undefined || until <= now
    ? undefined
    : beforeStart({ task }, { time: formatTime(until, zone) }, { until });
};

const beforeRetry = defineProblem<{ time: string }>('time.retry', {
  en: ({ time }) => ({ text: `its retry at ${time}` }),
});

export const retryTime: WaitCheck = (task, { now }) => {
  const until = parseTime(task.header.retry_at ?? '', task.zone);
  // No backoff is longer than an hour.
  if (until === undefined || until <= now || isFromWrongClock(until - HOUR, now)) return undefined;
  return beforeRetry({ task }, { time: formatTime(until, task.zone) }, { until });
};

const duringPause = defineProblem<{ reason: string; remedy?: string }>('pause.task', {
  en: ({ reason, remedy }) => ({ text: `the end of a pause: ${reason}`, remedy }),
});

export const pause: WaitCheck = (task, { pause }) =>
  pause && duringPause({ task }, { reason: pause.reason, remedy: pause.remedy }, { until: pause.until });
