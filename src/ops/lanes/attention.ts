import type { Attention } from '../../engine/attention.js';
import type { Workplace } from '../../engine/workplace.js';
import { handoffAttention } from '../../features/handoff/operations/attention.js';
import { slackAttention } from '../../features/slack/needs.js';
import { upkeepAttention } from '../../features/upkeep/needs.js';

export type LaneSource = (workplace: Workplace) => Attention[] | Promise<Attention[]>;

/** What needs a person beyond the task queue itself. */
const sources: LaneSource[] = [handoffAttention, slackAttention, upkeepAttention];

export async function laneAttention(workplace: Workplace): Promise<Attention[]> {
  return (await Promise.all(sources.map((source) => source(workplace)))).flat();
}
