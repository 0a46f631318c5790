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
