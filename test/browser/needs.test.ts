import { expect, test } from 'vitest';
import { startBoard } from '../board/support.js';
import { TestOffice } from '../support/office.js';
import { useBrowser } from './support.js';

const visit = useBrowser();

test('of tasks that share a plain id, each is linked to and acted on by itself', async () => {
  const office = new TestOffice({
    asker: 'intray ask 何色ですか',
    breaker: { script: 'exit 3', attempts: 1 },
    worker: 'true',
  });
  const titles = { 質問一: 'asker', 質問二: 'asker', 故障: 'breaker', 完了一: 'worker', 完了二: 'worker' };
  for (const [title, role] of Object.entries(titles))
    office.drop(`2025-01-01-090000__${role}__${title}.md`, `# ${title}\n`);
  await office.drain();
  const { page, region, press } = await visit((await startBoard(office)).link);
  await press('File all 2 away');
  await expect.poll(() => office.files('archive').length).toBe(2);
  expect(office.files('done')).toEqual(['2025-01-01-090000__breaker__故障.md']);
  await page.keyboard.press('2');
  await expect.poll(() => region('Waiting').getByText('needs you').count()).toBe(2);
  await region('Waiting').getByRole('link', { name: '質問二' }).click();
  await page.getByLabel('Your answer').fill('藍色');
  await press('Answer');
  expect(await office.reaches('inbox', '質問二')).toContain('藍色');
  expect(office.text('waiting', '質問一')).not.toContain('藍色');
});

test('an approval shows all that it covers, under the Report heading too', async () => {
  const office = new TestOffice({ worker: 'cat' });
  const body = '## Request\n\n掃除する\n\n## Report\n\n全部消す';
  office.drop('a.md', `---\nassignee: worker\napproval: required\n---\n${body}\n`);
  await office.drain();
  const { page } = await visit((await startBoard(office)).link);
  expect(await page.locator('.quoted').textContent()).toBe('掃除する\n\n## Report\n\n全部消す');
});

test("rejecting a request's budget says that it cancels the request, and a role's that it does not", async () => {
  const office = new TestOffice({
    pm: { script: 'intray delegate worker 一つ目; intray delegate worker 二つ目', delegates_to: ['worker'] },
    worker: 'true',
    thrifty: { script: 'true', budget: { runs: 1 } },
  });
  const request = await office.add('pm', '大きな依頼', '--budget', 'runs=1');
  for (const title of ['First', 'Second']) await office.add('thrifty', title);
  await office.drain();
  const { page, press } = await visit((await startBoard(office)).link);
  const buttonsBeside = (text: string) => page.locator('.need', { hasText: text }).getByRole('button').allInnerTexts();
  await expect.poll(() => buttonsBeside('Rejecting ends only this task')).toEqual(['Let it go on', 'Reject…']);
  await expect
    .poll(() => buttonsBeside('Rejecting cancels the whole request'))
    .toEqual(['Let it go on', 'Reject and cancel the request…']);
  await press('Reject and cancel the request…');
  await press('Reject and cancel the request');
  expect(await office.reaches('done', request)).toContain('outcome: cancelled');
});

test('a new task is not urgent or held because the last one was', async () => {
  const office = new TestOffice({ editor: 'true', writer: 'true' });
  const { page, press } = await visit((await startBoard(office)).link);
  await page.getByText('Nothing needs you').waitFor();
  await press('New task');
  await page.getByLabel('What is wanted').fill('first');
  await page.locator('[name=role]').selectOption('writer');
  await page.locator('[name=priority]').selectOption('urgent');
  await page.getByLabel('Hold it until I approve').check();
  await press('Add task');
  await press('New task');
  await page.getByLabel('What is wanted').fill('second');
  await press('Add task');
  await expect.poll(async () => (await office.json('ls')).length).toBe(2);
  expect(await office.json('ls')).toContainEqual(
    expect.objectContaining({ title: 'second', assignee: 'writer', priority: 'normal' }),
  );
  expect(office.text('inbox', 'second')).not.toContain('approval');
});

test('a link with a wrong token does not lock out a browser that has the right one', async () => {
  const board = await startBoard(new TestOffice({ worker: 'true' }));
  const { page } = await visit(board.link);
  await page.getByText('Nothing needs you').waitFor();
  for (const token of ['an-old-token', '古い']) {
    await page.goto(`${board.origin}/?token=${token}`);
    await page.getByText('Nothing needs you').waitFor();
    expect(await page.evaluate('localStorage.token')).toBe(board.token);
  }
});
