// Tells a provider's refusal of the account from a failure of one request.
import { DAY, HOUR, MINUTE, SECOND } from '../../sys/clock.js';
import { oneLine } from '../../sys/text.js';
import { parseDuration } from '../../sys/units.js';
import { formatDay, parseTime } from '../../sys/zone.js';
import type { RunEnd } from '../runner.js';

export type ApiError = { message: string; status?: number; until?: number };

const USED_UP =
  /usage.limit|hit your .{0,20}limit|(hour|daily|weekly|monthly) limit|(exceeded|insufficient).{0,20}quota|quota exceeded|credit balance|out of .{0,10}credits|insufficient (balance|credits)|spend(ing)?.(cap|limit)/i;
const THROTTLED = /rate.?limit|too many requests/i;
/** Codex words a 500 as "high demand", and a 503 as "at capacity", and gives no status with either. */
const UNREACHABLE =
  /connect|ENOTFOUND|EAI_AGAIN|can.t reach|network|socket|stream|timed out|timeout|overloaded|high demand|capacity|error sending request|server.error|service unavailable/i;
const LOGGED_OUT = /not logged in|(log|sign) in again|token.{0,40}(expired|revoked)|api key is missing/i;
const SHUT_OUT =
  /plan has ended|payment is past due|(organization|account|workspace|allocation) (has been|is|was) (disabled|deactivated|suspended)|disabled organization|upgrade to (plus|pro)\b/i;
const BAD_INPUT = /HTTP 4(00|13)|invalid_request|too long|context.(length|window)/i;

/** `zone` is the CLI's, in which it writes times of day. */
export function endOf(title: string, error: ApiError, zone?: string): RunEnd {
  const { message, status } = error;
  const cause = oneLine(message, 400);
  if (isUsedUp(message) || status === 402 || status === 429) return usageLimit(error, zone);
  if (status === 401 || LOGGED_OUT.test(message) || SHUT_OUT.test(message))
    return { end: 'limited', limit: 'login', cause };
  const outage = status ? status >= 500 || status === 408 : UNREACHABLE.test(message);
  const what = `${title} got an API error${status ? ` (HTTP ${status})` : ''}`;
  return { end: 'failed', cause: `${what}: ${cause}`, outage, badInput: isBadInput(cause, status) };
}

export function usageLimit({ message, until }: ApiError, zone?: string): RunEnd {
  return { end: 'limited', limit: 'usage', cause: oneLine(message, 400), until: until ?? resetTime(message, zone) };
}

/** Waiting a minute will not help. */
export function isUsedUp(message: string): boolean {
  return USED_UP.test(message);
}

export function isThrottled(message: string): boolean {
  return THROTTLED.test(message);
}

/** `message` is the provider's or the CLI's own. */
export function isBadInput(message: string, status?: number): boolean {
  return status === 400 || status === 413 || BAD_INPUT.test(message);
}

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const AFTER = /(?:again|resets?|retry) (?:in|after) ((?:\d+(?:\.\d+)? ?(?:ms|d|h|m|s)[a-z]*,? ?)+)/i;
const AT = /again at (?:([a-z]{3}) (\d{1,2})[a-z]{2}, (\d{4}) )?(\d{1,2}):(\d{2}) ([ap])m/i;

/** Reads "try again in 2 days 17 hours", "… at 5:40 AM" and "… at Jan 4th, 2027 5:40 AM". */
export function resetTime(message: string, zone: string | undefined, now: number = Date.now()): number | undefined {
  const wait = parseDuration(AFTER.exec(message)?.[1]?.replaceAll(',', '') ?? '');
  if (wait !== undefined) return now + Math.max(wait, SECOND);
  const [, month, day, year, hour, minute, half] = AT.exec(message) ?? [];
  if (!hour) return undefined;
  const date = month ? `${year}-${MONTHS.indexOf(month.toLowerCase()) + 1}-${day}` : formatDay(now, zone);
  const time = parseTime(`${date} ${(Number(hour) % 12) + (half?.toLowerCase() === 'p' ? 12 : 0)}:${minute}`, zone);
  if (time === undefined) return undefined;
  // The seconds were cut off, so only the end of that minute is safe.
  return time + MINUTE + (!month && time < now - HOUR ? DAY : 0);
}
