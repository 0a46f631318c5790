import type { Workplace } from '../../../engine/workplace.js';

/** A `problem` keeps work from being done; a `warning` may. */
export type Diagnosis = { level: 'ok' | 'warning' | 'problem'; area: string; text: string; remedy?: string };

export type Examination = (workplace: Workplace) => Diagnosis[] | Promise<Diagnosis[]>;

export const fine = (area: string, text: string): Diagnosis => ({ level: 'ok', area, text });

export function warning(area: string, text: string, remedy: string): Diagnosis {
  return { level: 'warning', area, text, remedy };
}

export function problem(area: string, text: string, remedy: string): Diagnosis {
  return { level: 'problem', area, text, remedy };
}
