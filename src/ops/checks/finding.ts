import type { Workplace } from '../../engine/workplace.js';
import { badSetting, type FileFault } from '../../org/patrol/files.js';
import type { Problem } from '../../task/problem.js';
import type { Feature } from '../base/feature.js';

export type Findings = Problem<FileFault>[];

export type Check = (workplace: Workplace, features: readonly Feature[]) => Findings | Promise<Findings>;

/** `cause` gives the remedy too. With none, there is no finding. */
export function faultIn(file: string, cause: string | false | undefined, level?: 'warning'): Findings {
  return cause ? [badSetting({ file }, { cause }, { level })] : [];
}
