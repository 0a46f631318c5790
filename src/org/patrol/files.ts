// Files that cannot be used as they stand.
import path from 'node:path';
import { SECOND } from '../../sys/clock.js';
import { stat } from '../../sys/read.js';
import { defineProblem, type Problem } from '../../task/problem.js';
import type { Survey } from './survey.js';

/** A file that is being edited is often bad for a moment. */
const GRACE_MS = 2 * SECOND;

/** `cause` is a reader's verdict on the file, and `shown` is the file's path within the office. */
export type FileFault = { cause: string; shown?: string; remedy?: string };

const textOf = ({ shown, cause }: FileFault): string => (shown ? `${shown}: ${cause}` : cause);

export const badFile = defineProblem<FileFault>('bad-file', {
  en: (fault) => ({ text: textOf(fault), remedy: fault.remedy ?? 'fix the file; it is picked up at once' }),
  ja: '読み込めないファイルがあります。直すとそのまま処理されます。',
});

export const badSetting = defineProblem<FileFault>('settings', {
  en: (fault) => ({
    text: textOf(fault),
    remedy: fault.remedy ?? 'fix the file; until then the last good settings hold',
  }),
  ja: '設定に誤りがあります。',
});

export function isAboutFile(problem: Problem): problem is Problem<FileFault> {
  return badFile.matches(problem) || badSetting.matches(problem);
}

/** Each save of the file that is still bad is a new occurrence. */
export function aboutFile(make: typeof badFile, root: string, file: string, cause: string, remedy?: string): Problem {
  const [stats, shown] = [stat(file), path.relative(root, file)];
  const problem = make({ file }, { shown, cause, remedy }, { tellAt: (stats?.ctimeMs ?? 0) + GRACE_MS });
  return { ...problem, key: `${problem.code}.${shown}.${stats?.mtimeMs}.${cause}` };
}

export function badFiles({ workplace: { office }, bad }: Survey): Problem[] {
  const settings = office.settingsFiles().flatMap((file) => {
    const { problem } = file.read();
    return problem ? [aboutFile(badSetting, office.root, file.path, problem)] : [];
  });
  return [...settings, ...bad.map(({ path: file, problem }) => aboutFile(badFile, office.root, file, problem))];
}
