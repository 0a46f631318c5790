import * as v from 'valibot';
import { parseDuration } from '../sys/units.js';
import { plain, type Schema, section, typed } from './format/values.js';

export const MEASURES = ['usd', 'tokens', 'runs', 'time'] as const;
export type Measure = (typeof MEASURES)[number];

/** Time is in milliseconds. As a limit, Infinity lifts a default. */
export type Amounts = Partial<Record<Measure, number>>;

const MULTIPLIERS: Record<string, number> = { k: 1e3, m: 1e6, b: 1e9, 万: 1e4, 億: 1e8 };

function limit(rule: string, read: (text: string) => number | undefined): Schema<number> {
  return typed(`${rule}, or none`, (text) => (/^(none|unlimited)$/.test(plain(text)) ? Infinity : read(plain(text))));
}

/** `1,500` is a thousand and a half; `1,5` could be either, and is refused. */
function count(text: string): number | undefined {
  const [, digits, unit = ''] = /^(\d{1,3}(?:[,_]\d{3})+|\d*\.?\d+) ?([kmb万億])?$/.exec(text) ?? [];
  return digits === undefined ? undefined : Number(digits.replaceAll(/[,_]/g, '')) * (MULTIPLIERS[unit] ?? 1);
}

export const budgetSchema: Schema<Amounts> = section({
  usd: v.optional(limit('an amount in US dollars, such as 2.50', (text) => count(text.replace(/^\$| ?(usd|\$)$/, '')))),
  tokens: v.optional(limit('a number, such as 500k or 2M', count)),
  runs: v.optional(limit('a whole number', (text) => (/^\d+$/.test(text) ? Number(text) : undefined))),
  time: v.optional(limit('a length of time with its unit, such as 2h', parseDuration)),
});

/** A budget that has been used up. */
export type ExceededBudget = {
  /** Whose it is; approval starts its count afresh. */
  scope: string;
  /** Differs each time that the same scope runs out. */
  occurrence: string;
  /** Such as "the budget of this request ($5.00)". */
  name: string;
  /** The id of the request, if the budget is a request's. */
  request?: string;
  /** When a daily budget starts afresh by itself. */
  until?: number;
};
