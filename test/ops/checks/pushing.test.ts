import fs from 'node:fs';
import { expect, test } from 'vitest';
import { linesThatSayToPush } from '../../../src/ops/checks/pushing.js';
import { TestOffice } from '../../support/office.js';

const RELEASED_ROLE =
  '- Commit, push your branch and open the pull request. If you cannot push, say so and give the branch.';
const RELEASED_WORKFLOWS = `- Do what the task asks, and nothing else. Make no unrequested improvements and open no unrequested pull requests.
- **PR:** its URL, or "none".

You start in a git worktree on a branch of your own. Commit there, push the branch, and open the pull request. If the
branch has a pull request already, push to it and open no other. Never merge, and never push to a main branch.
`;

test.each([
  RELEASED_ROLE,
  'Commit and push.',
  '3. Push your changes to origin',
  'When the tests pass, open a draft PR.',
  'If it has no pull request yet, create a pull request.',
  'Run `git push -u origin HEAD`.',
  'Finish with gh pr create --fill',
  "Don't forget to push your branch.",
  'Never merge; push the branch.',
  '作業が終わったらpushしてください。',
  'コミットしてプッシュする',
  'ブランチを push し、mainにはマージしない。',
  'PRを作成すること。',
  'プルリクエストを出してください',
  '- 最後に `git push` を実行する',
])('%s is an order to push', (text) => {
  expect(linesThatSayToPush(`# Role\n\n${text}\n`)).toEqual([3]);
});

test.each([
  'Never push.',
  'Do not commit to main, push, or open a pull request.',
  'Commit there, and never\npush your branch.',
  "Don't run `git push`.",
  '`git push` is forbidden.',
  'If you cannot push, say so.',
  'Push notifications go through the app.',
  'You build e-mail and push notifications for the main app.',
  'Push back on changes that nobody asked for.',
  'Review the pull request.',
  'List the open pull requests.',
  'The owner will push the branch.',
  '<!-- Commit and push. -->',
  'pushしない',
  'git push は禁止です。',
  'プッシュしてはいけません。',
  'pushしたりPRを作成したりしないこと。',
  'PRを作らないでください。',
  'プッシュ通知を実装する。',
  'プルリクエストをレビューする。',
])('%s is none', (text) => {
  expect(linesThatSayToPush(`---\nargs: [--disallowedTools, "Bash(git push *)"]\n---\n${text}\n`)).toEqual([]);
});

test('check warns of the files that agents are sent, with their lines and the remedy', async () => {
  const office = new TestOffice({ script: 'true', idle: { runner: 'none' } });
  const tell = (file: string) => {
    office.write(file, `${office.read(file)}\n${RELEASED_ROLE}\n`);
    return office.read(file).split('\n').indexOf(RELEASED_ROLE) + 1;
  };
  office.write('_shared/WORKFLOWS.md', RELEASED_WORKFLOWS.replaceAll('\n', '\r\n'));
  const [company] = ['_shared/COMPANY.md', 'roles/script/AGENTS.md', 'roles/idle/AGENTS.md'].map(tell);
  expect((await office.json('check')).findings).toEqual([]);

  office.role('dev', { runner: 'claude', program: '/bin/sh' });
  const own = tell('roles/dev/AGENTS.md');
  const warning = (file: string, where: string) => ({
    level: 'warning',
    file,
    text: expect.stringMatching(`^${where} .*"intray merge"`),
  });
  expect((await office.json('check')).findings).toEqual([
    warning('_shared/COMPANY.md', `Line ${company}`),
    warning('_shared/WORKFLOWS.md', 'Lines 4, 5'),
    warning('roles/dev/AGENTS.md', `Line ${own}`),
  ]);
});

test('no starter text says to push', () => {
  const roles = fs.readdirSync('roles').map((role) => `roles/${role}/AGENTS.md`);
  for (const file of ['_shared/COMPANY.md', '_shared/WORKFLOWS.md', ...roles])
    expect(linesThatSayToPush(fs.readFileSync(file, 'utf8')), file).toEqual([]);
});
