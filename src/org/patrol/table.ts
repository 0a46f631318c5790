import type { Attention, AttentionSource } from '../../engine/attention.js';
import { badFiles, badSettings } from './files.js';
import { deadRoles, pauses } from './roles.js';
import { setbacks } from './setbacks.js';
import { stalls } from './stalls.js';
import type { Survey } from './survey.js';
import { cycles, waits } from './waits.js';

const sources: AttentionSource[] = [waits, cycles, pauses, badSettings, badFiles, deadRoles, setbacks, stalls];

/** Everything in the queue that needs a person now. */
export function attentionOf(survey: Survey): Attention[] {
  const items = new Map<string, Attention>();
  for (const item of sources.flatMap((source) => source(survey))) if (!items.has(item.key)) items.set(item.key, item);
  return [...items.values()];
}
