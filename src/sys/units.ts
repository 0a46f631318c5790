import { DAY, HOUR, MINUTE, SECOND } from './clock.js';

const units: [RegExp, number][] = [
  [/^(ms|msecs?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?|秒)$/, SECOND],
  [/^(m|mins?|minutes?|分)$/, MINUTE],
  [/^(h|hrs?|hours?|時間)$/, HOUR],
  [/^(d|days?|日)$/, DAY],
];

/** Reads `90s`, `1h 30m` or `30分` as milliseconds. A bare number is refused: its unit would be a guess. */
export function parseDuration(text: string): number | undefined {
  const plain = text.normalize('NFKC').toLowerCase().replaceAll(/\s/g, '');
  const parts = [...plain.matchAll(/(\d+(?:\.\d+)?)([^\d.]+)/gy)];
  if (parts.length === 0 || parts.map(([whole]) => whole).join('') !== plain) return undefined;
  const total = parts.reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (units.find(([names]) => names.test(unit))?.[1] ?? NaN),
    0,
  );
  return Number.isFinite(total) ? total : undefined;
}

/** The two largest units: `1h 5m`, `42s`. */
export function formatDuration(ms: number): string {
  if (ms < SECOND) return `${Math.max(0, Math.round(ms))}ms`;
  const parts: [number, string][] = [
    [Math.floor(ms / DAY), 'd'],
    [Math.floor((ms % DAY) / HOUR), 'h'],
    [Math.floor((ms % HOUR) / MINUTE), 'm'],
    [Math.floor((ms % MINUTE) / SECOND), 's'],
  ];
  const first = parts.findIndex(([amount]) => amount > 0);
  const shown = parts.slice(first, first + 2).filter(([amount]) => amount > 0);
  return shown.map(([amount, unit]) => `${amount}${unit}`).join(' ');
}

export const KIB = 1024;
export const MIB = 1024 * KIB;

const PREFIXES = ['', 'k', 'm', 'g', 't'];

/** Reads `500MB`, `1.5 GiB` or `2g` as bytes, in powers of 1024 as `df -h` does. A bare number is refused. */
export function parseSize(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?) ?(?:b|([kmgt])(?:i?b)?)$/.exec(text.normalize('NFKC').trim().toLowerCase());
  return match ? Math.round(Number(match[1]) * KIB ** PREFIXES.indexOf(match[2] ?? '')) : undefined;
}

export function formatSize(bytes: number): string {
  const power = Math.min(PREFIXES.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const unit = power === 0 ? 'bytes' : `${PREFIXES[power]?.toUpperCase()}iB`;
  return `${Number((bytes / KIB ** power).toFixed(1))} ${unit}`;
}
