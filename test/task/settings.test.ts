import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { patchFrontmatter } from '../../src/task/format/yaml-edit.js';
import { readYaml } from '../../src/task/format/yaml-read.js';
import { frontmatterOf, TestOffice } from '../support/office.js';

const patched = (frontmatter, patch) => patchFrontmatter({ frontmatter, eol: '\n' }, patch).frontmatter;

describe('YAML in flow style', () => {
  test.each([
    '{"repos": {"app": {"path": "a b", "base": null}}}',
    '\uFEFF# mine\r\n--- {Repos: {app: {path: a b, base: ~}}, other: null}\r\n',
    '{\n\t"repos":{\n\t\t"app":{"path":"a b","base":null}\n\t}\n}\n',
    'repos: {\n  app: {path: a b, base: null},\n}\n',
    'repos:\n  {\n    app: {\n      path: a b,\n      base: null\n    },\n  }\n',
  ])('%j is read', (text) => expect(readYaml(text)).toEqual({ repos: { app: { path: 'a b', base: null } } }));

  test.each([
    ['{a: 1, A: 2}', /twice/],
    ['{a: &x [1], b: *x}', /aliases/],
    ['{a: 1', /not valid YAML/],
  ])('%j is refused', (text, message) => expect(() => readYaml(text)).toThrow(message));

  test('an edit keeps every other byte', () => {
    const patch = { status: 'done', gone: undefined, attempts: 1 };
    expect(patched('{ Status: inbox, gone: [a, "}"], n: 010 } # end\n', patch)).toBe(
      '{ Status: done, n: 010, attempts: 1 } # end\n',
    );
    expect(patched('{\n  "gone": 1,\n  "status":"inbox", # state\n  "n": {"status": 1} # last\n}\n', patch)).toBe(
      '{\n  "status": done, # state\n  "n": {"status": 1}, # last\n  attempts: 1\n}\n',
    );
  });

  test('after any edits it says what they set, to another YAML reader too', () => {
    const key = fc.constantFrom('a', 'b', 'c', 'd');
    const value = fc.constantFrom('x', "it's", 'a b', '"}, #"', "'a'', b'", '[p, {q: r}]', 'http://h/#x', '日本語');
    const gap = fc.constantFrom('', ' ', '\n  ', ' # note, }\n  ');
    const entries = fc.uniqueArray(fc.tuple(key, value, gap, gap), { selector: ([name]) => name });
    const patch = fc.dictionary(
      key,
      fc.constantFrom(undefined, 'v', 'a, b: }', ['l', 'm'], '2027-01-04T09:00:00+09:00'),
    );
    fc.assert(
      fc.property(entries, gap, fc.array(patch, { maxLength: 3 }), (typed, last, patches) => {
        const text = `{${typed.map(([name, item, ahead, after]) => `${ahead}${name}: ${item}${after}`).join(',')}${last}}\n`;
        const expected = JSON.parse(JSON.stringify(Object.assign(parseYaml(text), ...patches)));
        const edited = patches.reduce(patched, text);
        expect([readYaml(edited), parseYaml(edited)]).toEqual([expected, expected]);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test('an office that is written in it works, and is edited in place', async () => {
    const office = new TestOffice({}, '{"timezone": "Asia/Tokyo"}');
    office.write('repos.yaml', '{"repos": {}}');
    office.write('roles/lead/AGENTS.md', '---\n{runner: command, command: "echo ok"}\n---\n');
    office.drop('a.md', '---\n{\n  "assignee": "lead",\n  "approval": "required"\n}\n---\nDeploy.\n');
    await office.drain();
    await office.run('approve', office.files('waiting')[0]);
    await office.drain();
    expect(frontmatterOf(office.text('done'))).toMatchObject({ assignee: 'lead', outcome: 'succeeded' });
    await office.run('role', 'add', 'aide', '--manager', 'lead');
    expect(office.read('roles/lead/AGENTS.md')).toContain(
      '{runner: command, command: "echo ok", delegates_to: [aide]}',
    );
    expect((await office.json('check')).findings).toEqual([]);
  });
});

const COMPANY = '_shared/COMPANY.md';
const ROLE = 'roles/worker/AGENTS.md';
const fenced = (lines) => `---\n${lines}\n---\n`;

test.each([
  [COMPANY, fenced('budget: {role: {usdd: 5}}'), 2, 'Did you mean "usd"?'],
  [COMPANY, fenced('langauges: en'), 2, 'Did you mean "language"?'],
  [COMPANY, fenced('logs: 5d'), 0, 'There is no setting "logs"'],
  [COMPANY, `# Ours\n${fenced('timezone: Asia/Tokyo')}`, 2, 'not in the frontmatter'],
  [ROLE, fenced('concurency: 2'), 2, 'Did you mean "concurrency"?'],
  [ROLE, fenced('delegate_too: a'), 2, 'Did you mean "delegates_to"?'],
  [ROLE, fenced('retries: 2'), 0, 'There is no setting "retries"'],
  [ROLE, 'runner: claude\n---\n', 2, 'not in the frontmatter'],
  ['repos.yaml', 'repo:\n  app: {path: x}\n', 2, 'under a line "repos:"'],
  ['repos.yaml', 'repos:\n  app: {path: x, test: make}\n', 0, 'There is no setting "test"'],
])('check names the mistake in %s: %j', async (file, text, code, message) => {
  const office = new TestOffice({ worker: 'true' });
  office.write(file, text);
  expect(await office.try('check')).toMatchObject({ code, stdout: expect.stringContaining(message) });
});
