import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { editEntry } from '../../src/features/batch/file/edit.js';
import { problemsOf, readEntries } from '../../src/features/batch/file/entries.js';
import { readQueue, updateQueue } from '../../src/features/batch/file/store.js';
import { forgeWillRefuse, parseIssueLink } from '../../src/features/batch/issue-link.js';
import { queuePathsOf } from '../../src/features/batch/paths.js';
import { temporaryDirectory } from '../support/office.js';
import { link, queueOf } from './scene.js';

const [A, B] = [link(1), link(2)];
const edit = (text: string, index: number, change: object) => {
  const entries = readEntries(text);
  return editEntry(text, entries.length, entries[index], change);
};

/** `@` marks where the new line must go, with the indent before it. */
const SAVED = {
  clean: `tasks:\n  - url: ${A}\n    effort: S\n    @\n  - url: ${B}\n`,
  'BOM and CRLF': `\uFEFFtasks:\r\n  - url: ${A}\r\n    effort: S\r\n    @\r\n  - url: ${B}\r\n`,
  comments: `# 今夜\n---\ntasks: # all\n\n  # first\n  - url: ${A} # ログイン\n    # why\n    effort: s   # small\n    @\n\n  # second\n  - url: ${B}\n# end\n`,
  'query and slash': `tasks:\n- url: "${A}?q=1#issuecomment-3"\n  effort: 'S'\n  @\n- url: ${B}/\n`,
  'other keys': `name: x\nTasks:\n  -   Effort: Ｓ\n      note: |\n        - a\n        status: b\n      URL: ${A}\n      @\n  -   ${B}\nmore:\n  - 1\n`,
  tabs: `tasks:\n\t- url: ${A}\n\t\teffort: S\n\t\t@\n\t- url: ${B}\n`,
  'dash alone': `tasks:\n  -\n    url: ${A}\n    effort: S\n    @\n  - {url: "${B}"}\n`,
};

test.for(Object.entries(SAVED))('%s: reads as the clean file does, and gains only one line', async ([, marked]) => {
  const text = marked.replace(/^[ \t]*@\r?\n/m, '');
  const entries = readEntries(text).map(({ issue, effort, status, problem }) => [issue?.url, effort, status, problem]);
  expect(entries).toEqual([
    [A, 'S', 'pending', undefined],
    [B, undefined, 'pending', undefined],
  ]);
  expect(await edit(text, 0, { status: 'failed' })).toBe(marked.replace('@', 'status: failed'));
});

test('bare links, flow style, and a first key that goes', async () => {
  expect(await edit(`tasks:\n  - ${A} # x`, 0, { pr: 3 })).toBe(`tasks:\n  - url: ${A} # x\n    pr: 3\n`);
  expect(await edit(`tasks:\n  - reason: x\n    url: ${A}\n`, 0, { reason: undefined })).toBe(queueOf(1));
  const flow = await edit(`# mine\r\ntasks: [{effort: s, url: "${A}"}, ${B}] # all\r\n`, 1, { pr: 3 });
  expect(flow).toBe(`# mine\r\ntasks: [ { effort: s, url: "${A}" }, { url: ${B}, pr: 3 } ] # all\r\n`);
});

test.for([undefined, 2, '\t'])('a file in JSON, indented by %j, stays so', async (indent) => {
  const print = (...tasks: unknown[]) => `${JSON.stringify({ note: '今夜 #1: a', tasks }, undefined, indent)}\n`;
  const text = print({ url: A, effort: 's', pr: 3, reason: 'old' }, B);
  expect(readEntries(text).map(({ fields }) => fields)).toEqual([
    { url: A, effort: 's', pr: '3', reason: 'old' },
    { url: B },
  ]);
  const edited = await edit(await edit(text, 0, { reason: undefined }), 1, { status: 'failed', reason: 'a: "b"' });
  expect(edited).toBe(print({ url: A, effort: 's', pr: 3 }, { url: B, status: 'failed', reason: 'a: "b"' }));
});

test.for([
  `{tasks: [{url: "${A}", effort: s}, ${B}]}`,
  `\uFEFF# mine\r\n---\r\n{\r\n  tasks: [\r\n    {url: ${A}, effort: s}, # small\r\n    ${B},\r\n  ],\r\n}\r\n`,
  `tasks: [\n  {"url": "${A}", "effort": "s"},\n  {"url": "${B}"}\n]\n`,
])('a file in flow style is read and edited (%#)', async (text) => {
  const edited = await edit(await edit(text, 1, { reason: 'a, b: {c}' }), 0, { pr: 3 });
  expect(load(edited).tasks).toEqual([
    { url: A, effort: 's', pr: 3 },
    { url: B, reason: 'a, b: {c}' },
  ]);
  expect(edited.match(/# \w+/g)).toEqual(text.match(/# \w+/g));
});

test('any reason is stored as text, and no other entry changes', async () => {
  const reasons = fc.string({
    unit: fc.oneof(fc.constantFrom(...'\n\r"\':#-|&*[{ \\'), fc.string({ unit: 'binary', maxLength: 1 })),
  });
  const property = fc.asyncProperty(fc.array(fc.tuple(fc.nat(2), reasons), { maxLength: 5 }), async (edits) => {
    let text = queueOf(1, 2, 3);
    const wanted = load(text);
    for (const [index, typed] of edits) {
      const reason = `phase-1: ${typed}.`;
      text = await edit(text, index, { reason });
      wanted.tasks[index].reason = reason;
    }
    expect(load(text)).toEqual(wanted);
  });
  await fc.assert(property, { seed: 8, numRuns: 200 });
});

test.for([
  ['https://www.GitHub.com/acme/app/issues/42/?a=b#c', link(42), '42', false],
  [
    'http://acme.atlassian.net/browse/app-7?focusedCommentId=1',
    'https://acme.atlassian.net/browse/APP-7',
    'app-7',
    false,
  ],
  ['https://linear.app/acme/issue/ENG-9/fix-it/', 'https://linear.app/acme/issue/ENG-9/fix-it', 'eng-9', false],
  ['https://jira.example.com/jira/browse/KEY-1', 'https://jira.example.com/jira/browse/KEY-1', 'key-1', true],
  ['https://acme.atlassian.net/browse/AB2-1', 'https://acme.atlassian.net/browse/AB2-1', 'ab2-1', true],
  ['https://github.example.com/a/b/issues/3', 'https://github.example.com/a/b/issues/3', '3', true],
] as const)('the link %s', ([typed, url, slug, isRefused]) => {
  const issue = parseIssueLink(typed);
  expect(issue).toMatchObject({ url, slug });
  expect(forgeWillRefuse(issue) !== undefined).toBe(isRefused);
});

test.for([
  ['url: https://github.com/acme/app/pull/1', 'not an issue link'],
  [`url: ${link('42abc')}`, 'not an issue link'],
  [`url: ${A} --nopr`, 'not an issue link'],
  ['url: https://me:secret@github.com/acme/app/issues/1', 'not an issue link'],
  [`{url: ${A}, efort: S}`, 'Did you mean "effort"'],
  [`{url: ${A}, status: done}`, 'Use in_progress, completed or failed'],
  [`url: [${A}]`, 'must be one value'],
  ['', 'no "url"'],
])('the entry "%s" is named, and hurts no other', ([item, message]) => {
  const problems = problemsOf(readEntries(`tasks:\n  - ${item}\n  - url: ${B}\n`));
  expect(problems).toEqual([expect.stringContaining(message)]);
});

function saved(content: string | Buffer) {
  const file = path.join(temporaryDirectory(), 'queue.yaml');
  fs.writeFileSync(file, content, { mode: 0o600 });
  return file;
}

test('a file that cannot be read is refused with its remedy', () => {
  const read = (content: string | Buffer) => () => readQueue(queuePathsOf(saved(content)));
  expect(read(Buffer.from(queueOf(1), 'utf16le'))).toThrow('Save it as UTF-8');
  expect(read(queueOf(1).replaceAll('\n', '\r'))).toThrow('LF or CRLF');
  expect(read(`- url: ${A}\n`)).toThrow('needs a line "tasks:"');
  expect(read(`${queueOf(1)} effort: S\n`)).toThrow('Line 3 is not valid YAML');
  expect(read(`a: &a [1]\ntasks: *a\n`)).toThrow('aliases');
  expect(read('#'.repeat(17 * 1024 * 1024))).toThrow('16 MiB');
});

test("a person's save in the middle of an update is kept, as are a link and the file's mode", async () => {
  const file = saved(queueOf(1));
  const named = path.join(temporaryDirectory(), 'linked.yaml');
  fs.symlinkSync(file, named);
  await updateQueue(queuePathsOf(named), ({ entries }) => {
    if (entries.length === 1) fs.appendFileSync(file, `  - url: ${B}\n`);
    return { entry: entries[0], change: { pr: 3 }, result: undefined };
  });
  expect(load(fs.readFileSync(file, 'utf8')).tasks).toEqual([{ url: A, pr: 3 }, { url: B }]);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
});
