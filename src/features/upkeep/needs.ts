import { diskPauseOf } from '../../engine/pauses.js';
import type { Workplace } from '../../engine/workplace.js';
import { defineProblem, type Problem } from '../../task/problem.js';
import { type Shortage, shortageOf } from './disk.js';
import { badKeepSettings } from './settings.js';

const noRoom = defineProblem<Shortage>('disk', {
  en: ({ reason, remedy }) => ({ text: `The office cannot work: ${reason}`, remedy }),
});

export function upkeepProblems(workplace: Workplace): Problem[] {
  // For when no daemon has paused the office: none is up, or it could not write.
  const shortage = shortageOf(workplace);
  const disk = shortage && !diskPauseOf(workplace.layout) ? [noRoom({}, shortage)] : [];
  return [...disk, ...badKeepSettings(workplace.office)];
}
