import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createTask } from '../../src/task/create.js';
import { decide } from '../../src/task/decide.js';
import { reportOf, requestOf } from '../../src/task/format/body.js';
import { readFrontmatter, readYaml } from '../../src/task/format/yaml-read.js';
import { isStandardName, newId } from '../../src/task/name.js';
import { bodyOf, parseTask, textOf } from '../../src/task/task.js';
import { frontmatterOf } from '../support/office.js';

const place = { name: '2027-01-04-103000__engineer__x', state: 'inbox', zone: 'Asia/Tokyo' } as const;
const facts = { now: Date.UTC(2027, 0, 4), language: 'en', role: { attempts: 3, backoff: 1000 }, sightings: () => [] };
const parse = (text) => parseTask(Buffer.from(text), place);
const withHeader = (lines) => parse(`---\n${lines}\n---\nBody.\n`);
const finish = (task, report) => decide(task, { type: 'finish', result: { end: 'succeeded', report } }, facts).task;
const seeded = { seed: 20270104, numRuns: 300 };

describe('frontmatter as people type it', () => {
  test.each([
    ['title: Fix: crash, see #12', 'Fix: crash, see #12'],
    ['title: fix #12', 'fix #12'],
    ['title: Plan   # a comment', 'Plan'],
    ['title: [WIP] login', '[WIP] login'],
    ['title: [WIP]', '[WIP]'],
    ['title: *bold* start', '*bold* start'],
    ['title: "Quoted" and more', '"Quoted" and more'],
    ['title: "a: b" # why', 'a: b'],
    ["title: 'it''s'", "it's"],
    ['title: 010', '010'],
    ['title: null', 'null'],
    ['title: 2026-13-45', '2026-13-45'],
    ['title: >\n  folded\n  text', 'folded text'],
    ['title：全角の\u3000コロン', '全角の\u3000コロン'],
    ['title:no space', 'no space'],
    ['Title :\tspaced  ', 'spaced'],
    ['  title: all\n  priority: low', 'all'],
  ])('%j', (line, title) => expect(withHeader(line).title).toBe(title));

  test.each([
    '@Marketing',
    '[@marketing]',
    '["marketing"]',
    'ｍａｒｋｅｔｉｎｇ',
    '“marketing”',
    '\n  - @marketing',
    'marketing # who',
  ])('assignee: %j', (value) => expect(withHeader(`assignee: ${value}`).assignee).toBe('marketing'));

  test.each(['[a, b]', 'a, b', 'a b', 'a、b', '\n- a\n- b', '\n\t- a__x__y.md\n\t- b'])('after: %j', (value) =>
    expect(withHeader(`after: ${value}`).header.after).toEqual(['a', 'b']),
  );

  test('commands keep their colons, hashes and brackets', () => {
    expect(withHeader('verify:\n  - grep "a: b # c" f  # why\n  - [ -f x ]').header.verify).toEqual([
      'grep "a: b # c" f',
      '[ -f x ]',
    ]);
    expect(withHeader('verify: [ -f x ]').header.verify).toEqual(['[ -f x ]']);
    expect(withHeader('verify: [npm test, npm run lint]').header.verify).toEqual(['npm test', 'npm run lint']);
  });

  test.each([
    '2027-01-04 09:30',
    '2027/1/4 9:30',
    '2027年1月4日 9時30分',
    '2027-01-04T00:30:00Z',
    '2027-01-03T19:30-05:00',
  ])('not_before: %s', (value) =>
    expect(withHeader(`Not-Before: ${value}`).notBefore).toBe(Date.UTC(2027, 0, 4, 0, 30)),
  );

  test.each([
    ['not_before: 01/02/2027', /year first/],
    ['not_before: 2027-02-30', /year first/],
    ['priority: low\nPriority: urgent', /Line 3.*duplicated/],
    ['a: &x [1]\nb: *x', /aliases/],
    ['b: [*x, *x]', /aliases/],
    ['assignee: [a, b]', /one role/],
    ['just some words', /Line 2.*key/],
    [`note: ${'x'.repeat(70_000)}`, /64 KiB/],
    [`deep: ${'['.repeat(5000)}\n  x`, /not valid YAML/],
  ])('refuses case %#', (lines, message) => expect(() => withHeader(lines)).toThrow(message));

  test('refuses UTF-16, other header languages, and empty or oversized files', () => {
    expect(() => parse(Buffer.from('\uFEFFHello', 'utf16le'))).toThrow(/UTF-8/);
    for (const fence of ['---json', '--- javascript', '+++'])
      expect(() => parse(`${fence}\n{}\n---\nx`)).toThrow(/Only YAML/);
    expect(() => parse(' \n')).toThrow(/empty/);
    expect(() => parse('x'.repeat(4 * 1024 * 1024 + 1))).toThrow(/4 MiB/);
  });
});

describe("a person's bytes stay", () => {
  test('only owned keys change, in place, with their comments', () => {
    const before = '---\n# top\nStatus:   inbox   # state\nlist:\n- a\n\nassignee: @Engineer\nn: 010\n---\nText';
    expect(textOf(finish(parse(before), 'ok'))).toBe(
      '---\n# top\nStatus:   done   # state\nlist:\n- a\n\nassignee: @Engineer\nn: 010\nid: 2027-01-04-103000\n' +
        'outcome: succeeded\nattempts: 1\nfinished_at: 2027-01-04T09:00:00+09:00\n---\nText\n\n## Report\n\nok\n',
    );
  });

  test('a report goes under its heading, above what follows it', () => {
    const done = finish(parse('## Request\nx\n## 完了報告\n(ここに書く)\n## Notes\nmine\n'), '## Summary\nfine');
    expect(done.document.body).toBe(
      '## Request\nx\n## 完了報告\n\n## Summary\nfine\n\n<!-- end of report -->\n(ここに書く)\n## Notes\nmine\n',
    );
    expect(reportOf(bodyOf(done))).toBe('## Summary\nfine');
  });

  test('a report that would overfill the task is cut, and points to its log', () => {
    const event = { type: 'finish', result: { end: 'succeeded', report: 'あ'.repeat(2_000_000) }, log: '/the.log' };
    const text = textOf(decide(parse('x'), event, facts).task);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(4 * 1024 * 1024);
    expect(text).toMatch(/あ\n\n\[Cut here.*\/the.log\]\n$/);
  });

  const tricky = [
    '---',
    '---js',
    '## Report',
    '## 完了報告',
    '```',
    '~~~~',
    'assignee: x',
    '<!-- end of report -->',
    '',
    '日本語',
  ];
  const markdown = fc.array(fc.oneof(fc.constantFrom(...tricky), fc.string())).map((lines) => lines.join('\n'));

  test('every line of any body survives, in order and with its line ends', () => {
    fc.assert(
      fc.property(markdown, markdown, fc.constantFrom('\n', '\r\n'), (body, report, eol) => {
        const before = `---\nx: 1\n---\n${body}\n`.replaceAll('\n', eol);
        const after = textOf(finish(parse(before), report));
        const rest = after.split(eol);
        for (const line of before.split(eol).slice(0, -1))
          expect(rest.splice(0, rest.indexOf(line) + 1).at(-1)).toBe(line);
        if (eol === '\r\n') expect(after).not.toMatch(/(?<!\r)\n/);
      }),
      seeded,
    );
  });

  test('any title and body come back as given, and are never read as frontmatter', () => {
    const title = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 30 }).filter((text) => !/\s/.test(text));
    fc.assert(
      fc.property(title, markdown, (given, body) => {
        const made = createTask({ assignee: 'engineer', title: given, body }, { now: 0, zone: 'UTC', language: 'en' });
        const task = parseTask(Buffer.from(textOf(finish(made, 'the report'))), { ...place, name: made.name });
        expect(isStandardName(task.name)).toBe(true);
        expect([task.assignee, task.title, frontmatterOf(textOf(task)).title]).toEqual(['engineer', given, given]);
        expect(requestOf(bodyOf(task))).toContain(body.trimEnd());
        expect(reportOf(bodyOf(task))).toBe('the report');
      }),
      seeded,
    );
  });
});

test.each([
  ['a line of spaces', `---\na: b${' '.repeat(60_000)}c\n---\n`],
  ['many quotes', `---\ntitle: ${'"\' #'.repeat(15_000)}\n---\n`],
  ['blank lines', `${'\n'.repeat(3_000_000)}x`],
  ['dashes', `${'-'.repeat(3_000_000)}x`],
  ['many headings', '## Report\n'.repeat(300_000)],
])('a large file of %s is handled whole', (_name, text) => {
  expect(reportOf(bodyOf(finish(parse(text), 'ok')))).toBe('ok');
});

test('ids made in one millisecond differ and sort in order, in the time zone of the office', () => {
  const ids = [0, 0, 0, 1, 35, 36, 999, 1000].map((ms) => newId(Date.UTC(2027, 0, 4, 1, 30) + ms, 'Asia/Tokyo'));
  expect([...new Set(ids)].sort()).toEqual(ids);
  expect(ids[0]).toMatch(/^2027-01-04-103000-\w+$/);
});

test.each([
  ['a line that begins with dashes', 'a: [b]\n---x\napproval: required\n'],
  ['a key behind a comment and a bare CR', '# note\rapproval: required\n'],
  ['a mistake below blank lines', 'a: [b]\n\n\n  - c: d: e\n\nx\n'],
  ['CRLF line ends', 'a: [b]\r\napproval: required\r\n'],
  ['text that keeps its last blank lines', 'a: |+\n  b\n\n'],
  ['only comments', '# note\n'],
  ['very many blank lines', `a: [b]${'\n'.repeat(60_000)}approval: required\n`],
])('a header with %s gives what YAML alone does, line numbers too', (_name, frontmatter) => {
  const outcome = (read) => {
    try {
      return read();
    } catch (error) {
      return error.message;
    }
  };
  expect(outcome(() => readFrontmatter({ opening: '\n---\n', frontmatter }))).toEqual(
    outcome(() => readYaml(frontmatter, 3)),
  );
});

test('the quick reader of simple headers agrees with YAML', () => {
  const piece = fc.constantFrom(...'ab0 :"\'\\[*&-,、あ\u3000#', 'null', 'NULL', '~');
  const value = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(''));
  const line = fc.tuple(
    fc.constantFrom('title', 'after', 'verify', 'x', 'constructor'),
    value,
    fc.constantFrom('', '"'),
  );
  const outcome = (read) => {
    try {
      return read();
    } catch (error) {
      return error.constructor;
    }
  };
  fc.assert(
    fc.property(fc.array(line, { maxLength: 2 }), (lines) => {
      const frontmatter = lines.map(([key, text, quote]) => `${key}: ${quote}${text}${quote}\n`).join('');
      expect(outcome(() => readFrontmatter({ opening: '---\n', frontmatter }))).toEqual(
        outcome(() => readYaml(frontmatter)),
      );
    }),
    { ...seeded, numRuns: 10_000 },
  );
});
