import path from 'node:path';
import type { Attention, AttentionSource } from '../../engine/attention.js';
import { SECOND } from '../../sys/clock.js';
import { stat } from '../../sys/read.js';

/** A file that is being edited is often bad for a moment. */
const GRACE_MS = 2 * SECOND;

export function aboutFile(kind: 'bad-file' | 'settings', root: string, file: string, problem: string): Attention {
  const stats = stat(file);
  const shown = path.relative(root, file);
  return {
    kind,
    key: `${kind}.${shown}.${stats?.mtimeMs}.${problem}`,
    file,
    text: `${shown}: ${problem}`,
    remedy:
      kind === 'settings'
        ? 'fix the file; until then the last good settings hold'
        : 'fix the file; it is picked up at once',
    tellAt: (stats?.ctimeMs ?? 0) + GRACE_MS,
  };
}

export const badFiles: AttentionSource = ({ workplace, bad }) =>
  bad.map(({ path: file, problem }) => aboutFile('bad-file', workplace.layout.root, file, problem));

export const badSettings: AttentionSource = ({ workplace: { office } }) =>
  office.settingsFiles().flatMap((file) => {
    const { problem } = file.read();
    return problem ? [aboutFile('settings', office.root, file.path, problem)] : [];
  });
