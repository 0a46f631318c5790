import { MINUTE } from './clock.js';

/** More than the clocks of two machines, or one that NTP has stepped, usually differ by. */
const SLACK_MS = 5 * MINUTE;

/** Whether something is said to have happened at a time that is yet to come. */
export function isFromWrongClock(time: number, now: number): boolean {
  return time > now + SLACK_MS;
}
