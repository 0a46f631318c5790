import { DAY, HOUR, MINUTE, SECOND } from '../../../sys/clock.js';
import { formatDuration } from '../../../sys/units.js';

export function duration(ms: number): string {
  return formatDuration(ms < SECOND ? ms : Math.floor(ms / SECOND) * SECOND);
}

export function ago(ms: number): string {
  const unit = [DAY, HOUR, MINUTE].find((length) => ms >= length);
  return unit ? `${formatDuration(Math.floor(ms / unit) * unit)} ago` : 'just now';
}

/** Not by Intl, whose first use would hold up the first paint. */
export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.005) return '<$0.01';
  return `$${usd.toFixed(2).replaceAll(/\B(?=(\d{3})+\.)/g, ',')}`;
}

export function compact(count: number): string {
  return count.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });
}

export function clock(time: string | number, withDay: boolean = true): string {
  const day = withDay ? ({ month: 'short', day: 'numeric' } as const) : {};
  return new Date(time).toLocaleString(undefined, { ...day, ...TIME_OF_DAY });
}

const TIME_OF_DAY = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The page has a heading of its own. */
export function withoutHeading(request: string): string {
  return request.replace(/^## (Request|依頼内容)[ \t]*(\r?\n\s*|$)/, '');
}

/** Puts the time in a reason for a wait into the reader's zone. */
export function withLocalTime(reason: string): string {
  return reason.replace(/\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)/, (time) => clock(time));
}
