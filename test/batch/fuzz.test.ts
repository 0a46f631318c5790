import { expect, test } from 'vitest';
import { editEntry } from '../../src/features/batch/file/edit.js';
import { isGood, readEntries } from '../../src/features/batch/file/entries.js';
import { UsageError } from '../../src/sys/errors.js';
import { fuzz } from '../reliability/fuzz.js';

const url = (id: number) => `https://github.com/acme/app/issues/${id}`;

test('a change to an entry of a queue.yaml that is accepted lands in that entry alone, or is refused', () =>
  fuzz(
    'queue.yaml',
    [
      `# tonight\ntasks:\n  - url: ${url(1)}\n    status: pending\n    effort: S # small\n  - ${url(2)}\n`,
      `tasks: [{url: "${url(1)}"}, "${url(2)}"]\n`,
    ],
    (bytes) => readEntries(bytes.toString()),
    async (entries, bytes) => {
      const entry = entries.find(isGood);
      if (!entry) return;
      const edited = await editEntry(bytes.toString(), entries.length, entry, { status: 'failed' }).catch((error) => {
        if (!(error instanceof UsageError)) throw error;
      });
      const expected = entries.map((other) => ({ ...other.fields, ...(other === entry && { status: 'failed' }) }));
      if (edited) expect(readEntries(edited).map(({ fields }) => fields)).toEqual(expected);
    },
  ));
