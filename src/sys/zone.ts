// Wall-clock time in the office's time zone; `undefined` means the machine's.
import { DAY, MINUTE } from './clock.js';

const formats = new Map<string, Intl.DateTimeFormat | undefined>();

/** Undefined for a zone that Intl does not know. The first use of Intl costs 30 ms and 10 MiB, so it waits until now. */
function formatFor(timeZone: string): Intl.DateTimeFormat | undefined {
  if (formats.has(timeZone)) return formats.get(timeZone);
  try {
    formats.set(timeZone, new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }));
  } catch {
    formats.set(timeZone, undefined);
  }
  return formats.get(timeZone);
}

/** Minutes ahead of UTC. A zone that only the system knows, as in TZ=JST-9, is taken for the machine's. */
function offsetAt(time: number, zone: string | undefined): number {
  if (zone === 'UTC') return 0;
  const format = zone === undefined ? undefined : formatFor(zone);
  if (!format) return -new Date(time).getTimezoneOffset();
  const [, sign, hours = 0, minutes = 0] = /GMT([-+−])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
  return (sign && sign !== '+' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

/** `2027-01-04T10:30:00+09:00`; with `precise`, the milliseconds too. */
export function formatTime(time: number, zone: string | undefined, precise: boolean = false): string {
  const offset = offsetAt(time, zone);
  const wall = new Date(time + offset * MINUTE).toISOString().slice(0, precise ? 23 : 19);
  if (offset === 0) return `${wall}Z`;
  return `${wall}${offset < 0 ? '-' : '+'}${new Date(Math.abs(offset) * MINUTE).toISOString().slice(11, 16)}`;
}

export function formatDay(time: number, zone: string | undefined): string {
  return formatTime(time, zone).slice(0, 10);
}

const DATE = /(\d{4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})日?/.source;
const CLOCK = /(\d{1,2})[:時](?:(\d{2})分?)?(?::(\d{2})(\.\d+)?)?/.source;
const TIME = new RegExp(`^${DATE}(?:[T ]* ?${CLOCK} ?(?:(Z|UTC|GMT)|([+-])(\\d{2}):?(\\d{2})?)?)?$`, 'i');

/** Reads a year-first date with an optional time and offset. Day-first and month-first forms are ambiguous. */
export function parseTime(text: string, zone: string | undefined): number | undefined {
  const match = TIME.exec(text.normalize('NFKC').trim());
  if (!match) return undefined;
  const field = (index: number): number => Number(match[index] ?? 0);
  const wall = Date.UTC(field(1), field(2) - 1, field(3), field(4), field(5), field(6), Math.round(field(7) * 1000));
  const date = new Date(wall);
  const real = date.getUTCMonth() === field(2) - 1 && date.getUTCDate() === field(3) && field(5) < 60 && field(6) < 60;
  if (!real) return undefined;
  if (match[8]) return wall;
  if (match[9]) return wall - (match[9] === '-' ? -1 : 1) * (field(10) * 60 + field(11)) * MINUTE;
  // Near a clock change the offsets differ. A repeated hour means its first pass; a skipped one moves on.
  const offsets = [offsetAt(wall - DAY, zone), offsetAt(wall + DAY, zone)] as const;
  return wall - (offsets.find((offset) => offsetAt(wall - offset * MINUTE, zone) === offset) ?? offsets[0]) * MINUTE;
}

/** An abbreviation such as CST could be one of several zones. */
export function isTimeZone(zone: string): boolean {
  return zone === 'UTC' || (zone.includes('/') && formatFor(zone) !== undefined);
}
