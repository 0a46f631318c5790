import { HOUR, isFromWrongClock } from '../../sys/clock.js';
import { formatTime, parseTime } from '../../sys/zone.js';
import type { WaitCheck } from './wait.js';

export const startTime: WaitCheck = ({ notBefore, zone }, { now }) => {
  if (notBefore === undefined || notBefore <= now) return undefined;
  return { kind: 'time', description: `its start time, ${formatTime(notBefore, zone)}`, until: notBefore };
};

export const retryTime: WaitCheck = ({ header, zone }, { now }) => {
  const until = parseTime(header.retry_at ?? '', zone);
  // No backoff is longer than an hour.
  if (until === undefined || until <= now || isFromWrongClock(until - HOUR, now)) return undefined;
  return { kind: 'time', description: `its retry at ${formatTime(until, zone)}`, until };
};

export const pause: WaitCheck = (_task, facts) => {
  if (!facts.pause) return undefined;
  const { reason, until, remedy } = facts.pause;
  return { kind: 'pause', description: `the end of a pause: ${reason}`, until, remedy };
};
