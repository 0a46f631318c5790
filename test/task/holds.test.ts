import { describe, expect, test } from 'vitest';
import { createTask } from '../../src/task/create.js';
import { parseTask, textOf } from '../../src/task/task.js';
import { TestOffice } from '../support/office.js';

const place = { name: '2027-01-04-103000__engineer__x', state: 'inbox', zone: 'UTC' } as const;
const parse = (text, state = 'inbox') => parseTask(Buffer.from(text), { ...place, state });
const withHeader = (lines) => parse(`---\n${lines}\n---\nDeploy.\n`);
const made = (body, keys = {}) =>
  createTask({ assignee: 'engineer', title: 'x', body, ...keys }, { now: 0, zone: 'UTC', language: 'en' });

const OWN = '---\nassignee: engineer\n---\n';
const HEADER = '---\nassignee: engineer\napproval: required\n---\n';

describe('keys in the frontmatter', () => {
  test.each([
    'approval_required: true',
    'requires_approval: true',
    'needs_approval: yes',
    'requiresApproval: True',
    'require-approval: on',
    'Needs Human Approval: from finance',
    'requires_aproval: true',
    'requires_confirmation: true',
    'approval: yes',
    'approval: none\nhold: true',
    'on_hold: until Friday',
    '承認: 必要',
    '要承認：はい',
    '保留: true',
    '{"requiresApproval": true}',
  ])('%j holds it', (lines) => expect(withHeader(lines).header.approval).toBe('required'));

  test.each([
    'requires_approval: false',
    'hold: no',
    '承認: 不要',
    'approver: alice',
    'holder: alice',
    'confirmation: A1234',
    'depends_on: []',
    'status: pending',
  ])('%j does not', (lines) => expect(withHeader(lines).header.approval).toBeUndefined());

  test.each([
    ['depends_on: 2027-01-04-103000', 'Did you mean "after"'],
    ['blockedBy: [a]', 'Did you mean "after"'],
    ['start_at: 2099-01-01', 'Did you mean "not_before"'],
    ['開始日時: 2099-01-01', 'Did you mean "not_before"'],
    ['status: on hold', 'Add "approval: required"'],
    ['approved: false', 'Add "approval: required"'],
    ['{approval:required}', 'a ":" and a space'],
  ])('%j is refused', (lines, remedy) => expect(() => withHeader(lines)).toThrow(remedy));

  test('blank lines may come first', () => expect(parse(`\n \n${HEADER}x`).header.approval).toBe('required'));
});

const MISPLACED = [
  `<!-- from the template -->\n${HEADER}Deploy.`,
  `<!--\nFill this in:\n-->\n${HEADER}Deploy.`,
  `# Deploy\n\n${HEADER}Now.`,
  `\`\`\`markdown\n${HEADER}Deploy.\n\`\`\`\n`,
  '# Deploy\n~~~yaml\nrequires_approval: true\n~~~\nNow.',
  'assignee: engineer\napproval: required\n---\nDeploy.',
  'verify:\n  - make\napproval: "required"  # by finance\n---\nDeploy.',
  '—\napproval: required\n—\nDeploy.',
  '--\nhold: true\n--\nDeploy.',
  'ーーー\n承認：必要\nーーー\n配備する。',
  '\u200b---\napproval: required\n---\nDeploy.',
  '# Deploy\n- **Approval:** required\n\nNow.',
  '{"approval": "required", "title": "Deploy"}\nNow.',
  'Deploy.\n\napproval: required\n',
  'Deploy.\n\nApproval required.\n',
  'Deploy.\n\nApproval: required.\n',
  'Deploy.\n\nApproval: required (by finance)\n',
  'approval: required before the release\n\nDeploy.',
  '配備する。\n承認：必要です。',
  '# Deploy\n\n---\non_hold: until Friday\n---\nNow.',
  `## Question\n\n${HEADER}Can we deploy?`,
  `## 途中経過\n\n${HEADER}まとめる。`,
];

const QUOTATIONS = [
  'Explain why `approval: required` holds a task.',
  'approval: required is ignored by the old parser. Fix that.',
  'Approval: the form is broken.',
  `Document this example.\n\n\`\`\`md\n${HEADER}Deploy.\n\`\`\`\n`,
  `Document this example:\n\n${HEADER}`,
  'The file has this line.\n\n    hold: true\n',
  'Support these keys.\n\n- approval: required\n- not_before: 2099-01-01\n',
  '> approval: required\n\nWhat does it mean?',
  '<!--\napproval: required\n-->\nDeploy.',
  'Before: 900 ms\nAfter: 200 ms\n',
  'Before: 2027-01-01\nAfter: 2027-02-01\n',
  'requires_approval: false\n\nDeploy.',
  '# Deploy\n\n---\napproval: none\n---\nNow.',
  'バッチが落ちた。\n\n実行日時: 2027/1/1 03:00\nエラー: timeout',
  '告知文を書いて。\n開始日時：2099/2/10 14:00\n場所：本社',
  'The nightly job failed.\nRun at: 2027-01-01 03:00\nExit: 1',
  'Trim the video.\nStart at: 30s',
];

describe('conditions in the text', () => {
  test.each([
    ...MISPLACED,
    `${OWN}---\napproval: required\n---\nDeploy.`,
    `${OWN}Deploy.\n\n${HEADER}`,
    `Here is the task:\n\n\`\`\`\n${HEADER}Deploy.\n\`\`\`\n`,
    'Here is the task:\n\n```\n---\ntitle: Deploy\napproval: required\n---\nNow.\n```\n',
    '# Deploy\n\n---\n開始日時: 2099-01-04 09:30\n---\nNow.',
    'Deploy.\n\nNot before: 2099-01-04',
    '# Deploy\n---\nnot_before: 2099-01-04 09:30\n---\nNow.',
    'after:\n  - 2027-01-04-103000\n---\nDeploy.',
  ])('%j is refused in a new file, and opens in a finished one', (text) => {
    for (const eol of ['\n', '\r\n'])
      expect(() => parse(text.replaceAll('\n', eol))).toThrow(/not in the frontmatter.*at the very top/);
    for (const state of ['done', 'archive']) expect(parse(text, state).outcome).toBe('succeeded');
  });

  test.each(MISPLACED)('a task that is made with the body %j is held', (body) =>
    expect(parse(textOf(made(body))).header.approval).toBe('required'),
  );

  test.each(QUOTATIONS)('%j only quotes', (body) => {
    for (const text of [OWN + body, textOf(made(body))]) expect(parse(text).header.approval).toBeUndefined();
  });

  test('a start time in a body is refused unless it is given as an option too', () => {
    const body = '---\nnot_before: 2099-01-04\n---\nDeploy.';
    expect(() => made(body)).toThrow('--not-before');
    expect(parse(textOf(made(body, { not_before: '2099-01-04' }))).notBefore).toBe(Date.UTC(2099, 0, 4));
  });

  test.each(['Report', 'Subtask reports', '先行タスクの報告'])('what stands under "%s" is not a request', (heading) =>
    expect(parse(`${OWN}Deploy.\n\n## ${heading}\n\n${HEADER}`).header.approval).toBeUndefined(),
  );
});

test('nothing that asks to be held runs, and what is approved or mended then does', async () => {
  const office = new TestOffice({ engineer: 'echo "$INTRAY_TASK" >> ran' });
  office.drop('alias.md', '---\nassignee: engineer\napproval_required: true\n---\nDeploy.\n');
  office.drop('comment.md', MISPLACED[0]);
  office.write('body.md', `${HEADER}Deploy.\n`);
  const id = await office.add('engineer', 'Added', '--body-file', 'body.md');
  await office.drain();
  expect([office.lines('ran'), office.files('waiting').length]).toEqual([[], 2]);
  expect(await office.run('status')).toMatch(/comment\.md: "approval: required" is not in the frontmatter/);
  for (const task of [id, 'alias']) await office.run('approve', task);
  office.drop('comment.md', `${HEADER}Deploy.\n`);
  await office.drain();
  expect([office.lines('ran').length, office.files('waiting').length]).toEqual([2, 1]);
});

test('a correction that asks for approval holds the task, and one that quotes does not', async () => {
  const office = new TestOffice({ engineer: 'echo "$INTRAY_TASK" >> ran' });
  const [held, free] = [await office.add('engineer', 'Held'), await office.add('engineer', 'Free')];
  await office.run('amend', held, 'approval: required');
  await office.run('amend', free, '> approval: required');
  await office.drain();
  expect(office.lines('ran')).toEqual([free]);
  await office.run('approve', held);
  await office.drain();
  expect(office.lines('ran')).toEqual([free, held]);
});

test('a report that is a whole header makes no task bad', async () => {
  const office = new TestOffice({ engineer: "printf -- '---\\napproval: required\\nnot_before: 2099-01-01\\n---\\n'" });
  const first = await office.add('engineer', 'First');
  await office.add('engineer', 'Second', '--after', first);
  await office.drain();
  await office.run('retry', first);
  await office.drain();
  expect([office.files('done').length, (await office.json('check')).findings]).toEqual([2, []]);
});
