import { batch } from '../features/batch/feature.js';
import { board } from '../features/board/feature.js';
import { handoff } from '../features/handoff/feature.js';
import { slack } from '../features/slack/feature.js';
import { upkeep } from '../features/upkeep/feature.js';
import type { Feature } from '../ops/base/feature.js';

export const features: Feature[] = [upkeep, slack, handoff, batch, board];
