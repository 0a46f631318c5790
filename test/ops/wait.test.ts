import fs from 'node:fs';
import { expect, test } from 'vitest';
import { TestOffice, until } from '../support/office.js';

test.each([
  ['no id', ''],
  ['an id of its own', 'id: 2020-01-01-090000\n'],
])('wait follows a dropped file with %s to its new name, not to an earlier one', async (_, id) => {
  const office = new TestOffice({ echo: 'tail -n 1' });
  office.drop('2019-01-01-090000__echo__依頼-メモ.md', '## Report\n\n古い\n', 'done');
  office.drop('依頼 メモ.md', `---\n${id}assignee: echo\n---\n新しい\n`);
  const waiting = office.start(['wait', '依頼 メモ.md']);
  await until(() => waiting.output().includes('intray '));
  await office.drain();
  expect(await waiting.ended).toMatchObject({ code: 0, stdout: '新しい\n' });
});

test('wait does not take another task with the same slug for a dropped file that was deleted', async () => {
  const office = new TestOffice({ echo: 'echo other' });
  office.drop('deploy.md', '---\nassignee: echo\n---\nDeploy the site\n');
  const waiting = office.start(['wait', 'deploy.md']);
  await until(() => waiting.output().includes('intray '));
  await office.add('echo', 'deploy');
  fs.rmSync(`${office.dir('inbox')}/deploy.md`);
  await office.drain();
  expect(await waiting.ended).toMatchObject({ code: 1, stdout: '' });
});

test.each(['My Notes', 'My Notes.md', 'my-notes'])('"%s" finds a dropped file that has been renamed', async (typed) => {
  const office = new TestOffice({ echo: 'echo read' });
  office.drop('My Notes.md', '---\nassignee: echo\n---\nRead these\n');
  await office.drain();
  expect(await office.run('wait', typed)).toContain('read');
  expect((await office.try('show', '???')).stderr).toContain('No task matches');
});
