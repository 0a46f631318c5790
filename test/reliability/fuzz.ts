// Feeds a reader damaged files. It must take each one, or refuse it with a message.
import fc from 'fast-check';
import { expect } from 'vitest';
import { UsageError } from '../../src/sys/errors.js';
import { figures, isTorture, seed } from './inspect.js';

const numRuns = isTorture ? 50_000 : 2000;

const SCRAPS = [
  ...'\n \r \r\n \t \0 \uFEFF \u3000 \u2028 \u0085 : ： # " \' [ ] { } , - | > * & ! ? % @ ` \\ $ ~ あ 😀 --- ... ```'.split(
    ' ',
  ),
  ...[' ', '  ', ': ', ' #', '\n  ', '\n- ', '\n---\n', '\n...\n', '|\n  a\n', '!!js/function ', '&a ', '*a', '<<: '],
  ...['\n## Report\n', '\n```\n', '\n<!-- end of report -->\n', '__proto__', 'constructor', '1e999', '-1', 'null'],
];
const KEYS = [
  'status',
  'Status',
  '"take"',
  'attempts',
  'id',
  'title',
  'mine',
  '$schema',
  '"a: b"',
  '@type',
  '(x)',
  '担当',
  '? q',
];
const VALUES = [
  'inbox',
  '1',
  '',
  '[a,\n  b]',
  '[\na\n]',
  '"a\nb: c"',
  '|\n  # a\n  b',
  '\n  - a',
  '\n- a',
  '\n  a: b',
  'a # why',
  '{a: b}',
];
const scrap = fc.constantFrom(...SCRAPS);
const keyLine = fc
  .tuple(fc.constantFrom(...KEYS), fc.constantFrom(...VALUES))
  .map(([key, value]) => `${key}: ${value}\n`);

/** Good files with a few things typed in, cut out or added as keys. */
function damaged(samples: string[]) {
  const edit = fc.record({
    at: fc.nat(999),
    cut: fc.constantFrom(0, 0, 0, 1, 9),
    text: fc.oneof(scrap, keyLine, fc.constant('')),
  });
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 4 })).map(([sample, edits]) =>
    edits.reduce((whole, { at, cut, text }) => {
      const place = at % (whole.length + 1);
      if (/\w.*: /.test(text)) return whole.replace(new RegExp(`^(.*\\n){${1 + (at % 4)}}`), (head) => head + text);
      return whole.slice(0, place) + text + whole.slice(place + cut);
    }, sample),
  );
}

const bytesFrom = (samples: string[]) =>
  fc.oneof(
    { weight: 19, arbitrary: damaged(samples).map((text) => Buffer.from(text)) },
    { weight: 1, arbitrary: fc.uint8Array().map(Buffer.from) },
  );

export async function fuzz<T>(
  name: string,
  samples: string[],
  read: (bytes: Buffer) => T,
  use: (value: T, bytes: Buffer) => unknown,
) {
  let taken = 0;
  const property = fc.asyncProperty(bytesFrom(samples), async (bytes) => {
    let value: T;
    try {
      value = read(bytes);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return void expect(error.message).toMatch(/\w+ \w+ \w+/);
    }
    taken++;
    await use(value, bytes);
  });
  const { counterexample, errorInstance } = await fc.check(property, { seed, numRuns });
  if (counterexample) throw new Error(`For ${JSON.stringify(String(counterexample[0]))}: ${errorInstance.stack}`);
  // Inputs that are all refused, or all taken, would show little.
  expect(Math.min(taken, numRuns - taken)).toBeGreaterThan(numRuns / 20);
  figures(`fuzz, ${name}: ${numRuns} inputs, ${taken} taken, the rest refused with a message`);
}
