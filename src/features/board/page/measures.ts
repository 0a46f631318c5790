import type { Spent } from '../../../ops/usage.js';
import { HOUR, MINUTE, SECOND } from '../../../sys/clock.js';
import { compact, dollars, duration } from './format.js';

/** `units`, largest first, are what an axis counts in. */
export type Measure = { key: keyof Spent; label: string; units: number[]; format(amount: number): string };

export const MEASURES: Measure[] = [
  { key: 'usd', label: 'Spend', units: [0.01], format: dollars },
  { key: 'tokens', label: 'Tokens', units: [1], format: compact },
  { key: 'time_ms', label: 'Run time', units: [HOUR, MINUTE, SECOND, 1], format: duration },
  { key: 'runs', label: 'Runs', units: [1], format: (runs) => runs.toLocaleString('en') },
];

export function shown(spent: Spent, { key, format }: Measure): string {
  return spent[key] === undefined ? '–' : format(spent[key]);
}
