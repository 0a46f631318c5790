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
