// Whatever a file holds, its reader takes it or refuses it with a message; and what it takes, intray can write back.
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { editEntry } from '../../src/features/batch/file/edit.js';
import { isGood, readEntries } from '../../src/features/batch/file/entries.js';
import { formatReceipt, parseReceipt } from '../../src/features/handoff/receipt.js';
import { parseRequest } from '../../src/features/handoff/request.js';
import { parseRole } from '../../src/office/role.js';
import { UsageError } from '../../src/sys/errors.js';
import { decide } from '../../src/task/decide.js';
import { withKeys } from '../../src/task/edit.js';
import { reportOf, requestOf } from '../../src/task/format/body.js';
import { headerSchema, KEYS_FOR_PEOPLE } from '../../src/task/header.js';
import { bodyOf, parseTask, textOf } from '../../src/task/task.js';
import { projectRoot } from '../support/office.js';
import { figures, isTorture, seed } from './inspect.js';

const numRuns = isTorture ? 50_000 : 2000;
const PLACE = { name: '2027-01-01-101010__engineer__x', state: 'inbox', zone: 'UTC' } as const;
const FACTS = { now: 0, language: 'en', role: { attempts: 1, backoff: 1 }, sightings: () => [] } as const;
const OWNED = Object.keys(headerSchema.entries).filter((key) => key === 'id' || !KEYS_FOR_PEOPLE.includes(key));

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

async function fuzz<T>(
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

const readAll = (folder: string, name = '') =>
  fs
    .readdirSync(`${projectRoot}/${folder}`)
    .filter((file) => !/^(bad|\.)/.test(file))
    .map((file) => fs.readFileSync(`${projectRoot}/${folder}/${file}${name}`, 'utf8'));
const othersOf = (data: object) => Object.entries(data).filter(([key]) => !OWNED.includes(key));

test("a task that is accepted can be finished, and keeps the person's keys and request", () =>
  fuzz(
    'task',
    [...readAll('test/samples'), '---\nstatus: inbox\nattempts: 1\nmine: 1\n---\nDo it\n', '---\n---\nDo it'],
    (bytes) => parseTask(bytes, PLACE),
    (task, bytes) => {
      expect(textOf(task)).toBe(bytes.toString());
      const { task: ended } = decide(
        task,
        { type: 'finish', result: { end: 'succeeded', report: 'The report' } },
        FACTS,
      );
      const reread = parseTask(Buffer.from(textOf(withKeys(ended, { take: 'r1' }))), { ...PLACE, state: 'done' });
      if (ended.state === 'done') {
        expect(reread.header).toMatchObject({ status: 'done', outcome: 'succeeded', take: 'r1' });
        expect(reportOf(bodyOf(reread))).toBe('The report');
      }
      expect(othersOf(reread.data)).toEqual(othersOf(task.data));
      expect(requestOf(bodyOf(reread))).toContain(requestOf(bodyOf(task)));
    },
  ));

test('a role that is accepted has usable settings', () =>
  fuzz(
    'role',
    [
      ...readAll('roles', '/AGENTS.md'),
      '---\nrunner: command\ncommand: make\nconcurrency: 2\ntick: 5s\nattempts: 2\ntimeout: 1h\n---\n',
    ],
    (bytes) => parseRole('engineer', '/office/roles/engineer', bytes),
    ({ concurrency, attempts, tick, timeout, backoff, runner, command }) => {
      for (const number of [concurrency, attempts, tick, timeout, backoff])
        expect(number > 0 && number < Infinity).toBe(true);
      if (runner === 'command') expect(command).toMatch(/\S/);
    },
  ));

test('a handoff request that is accepted has a sender, a title and a harmless ref', () =>
  fuzz(
    'handoff request',
    [
      '---\nchain_id: a\nfrom: library\nto: paper\ntrigger:\n  kind: release\n  ref: v1.4\nclass: mechanical\nverify: [make]\ndepends_on_items: [b]\n---\n# Rerun\n\nPlease.\n',
    ],
    (bytes) => parseRequest(bytes.toString(), { to: 'paper', id: 'a' }),
    ({ from, title, trigger }) => {
      expect([typeof from, title.includes('\n')]).toEqual(['string', false]);
      expect(trigger?.ref ?? 'none').not.toMatch(/^-|[\s;&|$`'"]/);
    },
  ));

test('a handoff receipt that is accepted says the same once it is written again', () =>
  fuzz(
    'handoff receipt',
    [
      '---\nchain_id: a\ndisposition: awaiting_approval\nreason: It changed a result.\n---\n\nEvidence\n\n## Diff\n\n```diff\n-4.1\n+4.3\n```\n',
    ],
    (bytes) => parseReceipt(bytes.toString()),
    (receipt) => {
      const { disposition, reason } = receipt;
      expect(parseReceipt(formatReceipt('a', receipt))).toMatchObject({ disposition, ...(reason && { reason }) });
    },
  ));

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

// Work that grew with the square of the size would take hours on these, and so run into the test's time limit.
test.each([' ', '\n', '-', '#', '`', '"', '[', '# a\n', '## Report\n', '```\n'])(
  'a task full of %j is dealt with',
  (unit) => {
    const filler = (bytes: number) => unit.repeat(bytes / unit.length);
    const big = filler(isTorture ? 4_000_000 : 500_000);
    for (const text of [
      `${big}x`,
      `# a${big}x`,
      `---\nstatus: a${filler(60_000)}x\n---\nx`,
      `---\na: ${filler(60_000)}x\n---\nx`,
    ]) {
      try {
        const task = parseTask(Buffer.from(text), PLACE);
        const { task: ended } = decide(task, { type: 'finish', result: { end: 'succeeded', report: 'Done' } }, FACTS);
        expect(reportOf(bodyOf(ended))).toBe('Done');
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
      }
    }
  },
);
