import { DEFAULT_QUEUE } from '../places.js';

export const FILE_HELP: string = `the queue file (default: ${DEFAULT_QUEUE} in this repository)`;

/** Collects an option that is given more than once. */
export function repeated(typed: string, earlier: string[] = []): string[] {
  return [...earlier, typed];
}
