import type { LaneSource } from '../../../ops/lanes/attention.js';
import { exists } from '../../../sys/read.js';
import { laneOf } from '../address.js';

export const handoffAttention: LaneSource = async (workplace) => {
  if (!workplace.office.reposFile.read().value?.size && !exists(laneOf(workplace.layout.root))) return [];
  const [{ attentionOf }, { readLiveLane }] = await Promise.all([import('../attention.js'), import('../live.js')]);
  return attentionOf(workplace, readLiveLane(workplace));
};
