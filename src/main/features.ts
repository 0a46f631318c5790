// To remove a feature, delete its folder, its tests and its line here.
export { batch } from '../features/batch/feature.js';
export { board } from '../features/board/feature.js';
export { handoff } from '../features/handoff/feature.js';
export { schedules } from '../features/schedules/feature.js';
export { slack } from '../features/slack/feature.js';
export { upkeep } from '../features/upkeep/feature.js';
